#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

// From the arguments KERNEL N LAUNCHES.
struct Job {
  std::string kernel;
  int n;
  int launches;
  bool is_square = kernel == "matmul";
  std::size_t count = static_cast<std::size_t>(n) * (is_square ? n : 1);

  explicit Job(char** argv)
      : kernel(argv[1]), n(std::stoi(argv[2])), launches(std::stoi(argv[3])) {}

  // Small whole numbers, so that every sum is exact.
  [[nodiscard]] std::vector<float> input() const {
    std::mt19937 random(1);
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random() % (is_square ? 16 : 256));
    return values;
  }

  // Prints the seconds of the fastest launch, and a hash of the output after the first.
  template <class Launch, class Read>
  void time(const Launch& launch, const Read& read) const {
    std::vector<float> out(count);
    std::chrono::duration<double> best = std::chrono::hours(1);
    for (int i = 0; i < launches; ++i) {
      const auto start = std::chrono::steady_clock::now();
      launch();
      best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
      if (i == 0) read(out.data());
    }
    std::printf("%g %zx\n", best.count(),
                std::hash<std::string_view>()(
                    {reinterpret_cast<const char*>(out.data()), count * sizeof(float)}));
  }
};
