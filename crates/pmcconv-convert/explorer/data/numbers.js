// Reading a section of unsigned LEB128 numbers.

/** A byte with this bit is followed by another of the same number. */
const CONTINUES = 0x80;
/** A number of up to this many bytes fits 32 bits. */
const BYTES_OF_SMALL_NUMBER = 4;

/**
 * @param {Uint8Array} bytes
 * @returns {Uint32Array | Float64Array} The narrower array is used if it is sure to hold every number.
 */
export function readNumbers(bytes) {
  let count = 0;
  let start = 0;
  let areSmall = true;
  for (let at = 0; at < bytes.length; at++) {
    if (bytes[at] >= CONTINUES) continue;
    if (at - start >= BYTES_OF_SMALL_NUMBER) areSmall = false;
    start = at + 1;
    count++;
  }

  const numbers = areSmall ? new Uint32Array(count) : new Float64Array(count);
  let at = 0;
  for (let index = 0; index < count; index++) {
    // JavaScript's shifts work on 32 bits, so this multiplies.
    let number = 0;
    let scale = 1;
    while (bytes[at] >= CONTINUES) {
      number += (bytes[at++] - CONTINUES) * scale;
      scale *= CONTINUES;
    }
    numbers[index] = number + bytes[at++] * scale;
  }
  return numbers;
}
