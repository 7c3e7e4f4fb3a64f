/* Forwards made-up packets through a hash table. The argument is how many bytes the checksum covers. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PACKETS = 600000, PACKET_BYTES = 256, FLOWS = 1 << 16, BATCH = 16, RULES = 48 };

static uint32_t flows[FLOWS];
static uint32_t seed = 1;

static uint32_t next_random(void) { return seed = seed * 1664525 + 1013904223; }

static uint8_t *receive(void) {
	uint32_t *words = malloc(PACKET_BYTES);
	for (int i = 0; i < PACKET_BYTES / 4; i++)
		words[i] = next_random();
	return (uint8_t *)words;
}

static uint32_t checksum(const uint8_t *packet, int length) {
	uint32_t sum = 0;
	for (int i = 0; i < length; i++)
		sum += packet[i];
	return sum;
}

static uint32_t hash_header(const uint8_t *packet) {
	uint32_t hash = 2166136261;
	for (int i = 0; i < 40; i++)
		hash = (hash ^ packet[i]) * 16777619;
	return hash;
}

static uint32_t count_flow(const uint8_t *packet) { return ++flows[hash_header(packet) % FLOWS]; }

static uint32_t match_rules(const uint8_t *packet) {
	uint32_t matches = 0;
	for (int i = 0; i < RULES; i++)
		if (packet[i] < 2 * i)
			matches++;
	return matches;
}

static int by_header(const void *a, const void *b) { return memcmp(*(void **)a, *(void **)b, 8); }

static uint32_t forward(const uint8_t *packet, int length) {
	return checksum(packet, length) + count_flow(packet) + match_rules(packet);
}

int main(int argc, char **argv) {
	int length = atoi(argv[argc - 1]);
	uint32_t result = 0;
	for (int sent = 0; sent < PACKETS; sent += BATCH) {
		uint8_t *batch[BATCH];
		for (int i = 0; i < BATCH; i++)
			batch[i] = receive();
		qsort(batch, BATCH, sizeof *batch, by_header);
		for (int i = 0; i < BATCH; i++) {
			result += forward(batch[i], length);
			free(batch[i]);
		}
	}
	printf("%u\n", result);
}
