// A C++20 program whose functions have many kinds of mangled name.
//
// The conformance checks compile it and sample its code. Each section uses a
// feature of the language or the library that is mangled in a way of its own.

#include <algorithm>
#include <array>
#include <compare>
#include <concepts>
#include <coroutine>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

// GCC 12 has no std::format.
#if __has_include(<format>)
#include <format>
#endif

// The attribute keeps a symbol for the function in an optimised build.
#define OUT_OF_LINE __attribute__((noinline))

namespace net {

// Concepts, constrained templates and requires clauses

template <class T>
concept Number = std::integral<T> || std::floating_point<T>;

template <class T>
concept Sized = requires(const T& value) {
    { value.size() } -> std::convertible_to<std::size_t>;
};

template <Number T>
OUT_OF_LINE T twice(T value) { return value + value; }

template <class T>
    requires Sized<T> && (!Number<T>)
OUT_OF_LINE std::size_t weight(const T& value) { return value.size(); }

template <class T>
OUT_OF_LINE T successor(T value)
    requires requires { value + 1; typename std::make_signed_t<T>; }
{ return value + 1; }

OUT_OF_LINE auto halve(std::integral auto value) { return value / 2; }

template <Number... Terms>
OUT_OF_LINE auto sum(Terms... terms) -> decltype((terms + ...)) { return (terms + ...); }

template <class T, std::size_t Capacity>
struct Ring {
    std::array<T, Capacity> slots{};
    std::size_t next = 0;

    OUT_OF_LINE void push(T value) requires std::copyable<T> { slots[next++ % Capacity] = value; }

    template <std::invocable<const T&> Visitor>
    OUT_OF_LINE void each(Visitor visit) const& { std::ranges::for_each(slots, visit); }
};

// Template arguments that are values or templates

enum class Protocol { tcp, udp };

struct Port { int number; };

template <auto Value>
OUT_OF_LINE int offset(int base) { return base + static_cast<int>(Value); }

template <Port Listening>
OUT_OF_LINE bool accepts(int port) { return port == Listening.number; }

template <template <class...> class Container, class T>
OUT_OF_LINE Container<T> repeat(T value, int count) { return Container<T>(count, value); }

// Operators, ABI tags and virtual inheritance

struct Packet {
    int length;
    std::string peer;

    auto operator<=>(const Packet&) const = default;
    OUT_OF_LINE explicit operator bool() const noexcept { return length != 0; }
    [[gnu::abi_tag("v2")]] OUT_OF_LINE int header() const { return length % 20; }
};

OUT_OF_LINE unsigned long long operator""_kib(unsigned long long count) { return count * 1024; }

struct Device { virtual ~Device() = default; virtual int poll() = 0; int polls = 0; };
struct Receiver : virtual Device { int poll() override { return ++polls; } };
struct Sender { virtual ~Sender() = default; virtual int send(int) = 0; };
struct Interface : Receiver, Sender { int send(int bytes) override { return bytes + poll(); } };

// A coroutine

template <std::movable T>
struct Generator {
    struct promise_type {
        T current;
        Generator get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(T value) { current = std::move(value); return {}; }
        void return_void() {}
        void unhandled_exception() { throw; }
    };
    using Handle = std::coroutine_handle<promise_type>;

    Handle handle;

    ~Generator() { handle.destroy(); }

    OUT_OF_LINE std::optional<T> next() {
        handle.resume();
        if (handle.done()) return std::nullopt;
        return handle.promise().current;
    }
};

OUT_OF_LINE Generator<Packet> arrivals(int count) {
    for (int index = 0; index < count; ++index) {
        Packet packet{index * 37 % 1500, std::to_string(index % 7)};
        co_yield packet;
    }
}

}  // namespace net

namespace {

// Containers, ranges, lambdas and variants

template <class... Cases>
struct Overloaded : Cases... { using Cases::operator()...; };

template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

OUT_OF_LINE std::vector<net::Packet> receive(int count) {
    std::vector<net::Packet> packets;
    auto source = net::arrivals(count);
    while (auto packet = source.next()) packets.push_back(*packet);
    std::ranges::sort(packets, std::ranges::greater{}, &net::Packet::length);
    std::swap(packets.front(), packets.back());
    return packets;
}

OUT_OF_LINE int tally(std::span<const net::Packet> packets) {
    std::map<std::string, int> bytes_by_peer;
    std::unordered_map<int, int> count_by_length;
    auto filled = std::views::filter([](const auto& packet) { return bool(packet); });
    for (const auto& packet : packets | filled | std::views::take(100)) {
        bytes_by_peer[packet.peer] += packet.header();
        ++count_by_length[packet.length];
    }
    int total = net::weight(count_by_length);
    for (int bytes : bytes_by_peer | std::views::values) total += bytes;
    return total + (packets.front() < packets.back());
}

OUT_OF_LINE int measure(const std::variant<int, std::string, net::Packet>& message) {
    return std::visit(
        Overloaded{
            [](const net::Packet& packet) { return packet.length; },
            []<net::Number T>(T number) { return int(net::twice(number)); },
            [](const net::Sized auto& text) { return int(net::weight(text)); },
        },
        message);
}

OUT_OF_LINE void report(std::string_view label, int total) {
#if __has_include(<format>)
    std::puts(std::format("{:>8} {:#x}", label, total).c_str());
#else
    std::printf("%8s %#x\n", label.data(), total);
#endif
}

}  // namespace

int main(int argc, char**) {
    using namespace net;

    auto packets = receive(argc * 200);
    int total = tally(packets) + measure(argc) + measure(packets.front());
    total += twice(1.5 * argc) + successor(argc) + halve(long{argc}) + sum(argc, 2L, 0.5f);
    total += offset<Protocol::udp>(argc) + offset<-3>(argc) + accepts<Port{443}>(argc);
    total += repeat<std::vector>(1_kib, argc).size();

    Ring<int, 8> ring;
    ring.push(argc);
    ring.each([&](int value) { total += value; });
    std::swap(total, argc);

    std::shared_ptr<Sender> sender = std::make_shared<Interface>();
    std::function<int(int, int)> send = [sender](int head, int body) { return sender->send(head + body); };
    report("total", std::apply(send, std::tuple{total, argc}));
}
