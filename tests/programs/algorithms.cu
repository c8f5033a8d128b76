// CUB's and Thrust's algorithms against the standard library's, over several types and sizes.
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/gather.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/replace.h>
#include <thrust/reverse.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/sequence.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

#include <algorithm>
#include <cub/cub.cuh>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "expect.cuh"

namespace {

std::set<std::string> called;

#define THRUST(name) \
  (called.insert("thrust::" #name), [](auto... all) { return thrust::name(all...); })

// Asks for the workspace's size, and then runs.
#define CUB(name, ...)                        \
  do {                                        \
    called.insert(#name);                     \
    std::size_t bytes = 0;                    \
    void* workspace = nullptr;                \
    cub::name(workspace, bytes, __VA_ARGS__); \
    cudaMalloc(&workspace, bytes + 1);        \
    cub::name(workspace, bytes, __VA_ARGS__); \
    cudaFree(workspace);                      \
  } while (false)

#define ALL(container) (container).begin(), (container).end()

struct IsSmall {
  __host__ __device__ bool operator()(double x) const { return x < 20; }
};
template <class T>
struct Doubled {
  __host__ __device__ T operator()(T x) const { return x + x; }
};
struct Less {
  template <class T>
  __host__ __device__ bool operator()(T a, T b) const {
    return a < b;
  }
};

// A host vector with a twin on the device.
template <class T>
struct Both {
  std::vector<T> host;
  thrust::device_vector<T> device;

  explicit Both(std::vector<T> values) : host(std::move(values)), device(host) {}
  T* data() { return thrust::raw_pointer_cast(device.data()); }

  [[nodiscard]] bool agree(std::ptrdiff_t count = -1) const {
    std::vector<T> back(device.size());
    thrust::copy(ALL(device), back.begin());
    return std::equal(back.begin(), count < 0 ? back.end() : back.begin() + count, host.begin());
  }

  // Of two algorithms that return the end of what they wrote.
  template <class OnDevice, class OnHost>
  [[nodiscard]] bool agree(OnDevice device_end, OnHost host_end) {
    return device_end - device.begin() == host_end - host.begin() && agree(host_end - host.begin());
  }
};

template <class T>
std::vector<T> random_values(int count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random() % 50);
  return values;
}

// Thrust's set operations compare keys past the end of a tile, which is a finding.
template <class T>
void check_thrust(int n, bool tries_sets) {
  Both<T> x(random_values<T>(n, 1));
  Both<T> y(random_values<T>(n, 2));
  Both<T> out{std::vector<T>(2 * n)};
  const auto to = out.device.begin();
  const auto host_to = out.host.begin();
  EXPECT(THRUST(reduce)(ALL(x.device)) == std::accumulate(ALL(x.host), T{}));
  EXPECT(THRUST(transform_reduce)(ALL(x.device), Doubled<T>(), T{}, thrust::plus<T>()) ==
         T(2 * std::accumulate(ALL(x.host), T{})));
  EXPECT(THRUST(inner_product)(ALL(x.device), y.device.begin(), T{}) ==
         std::inner_product(ALL(x.host), y.host.begin(), T{}));
  EXPECT(THRUST(count_if)(ALL(x.device), IsSmall()) == std::count_if(ALL(x.host), IsSmall()));
  EXPECT(THRUST(max_element)(ALL(x.device)) - x.device.begin() ==
         std::max_element(ALL(x.host)) - x.host.begin());
  EXPECT(THRUST(find)(ALL(x.device), T{49}) - x.device.begin() ==
         std::find(ALL(x.host), T{49}) - x.host.begin());
  EXPECT(THRUST(all_of)(ALL(x.device), IsSmall()) == std::all_of(ALL(x.host), IsSmall()));
  EXPECT(THRUST(equal)(ALL(x.device), y.device.begin()) == (x.host == y.host));
  EXPECT(out.agree(THRUST(transform)(ALL(x.device), to, Doubled<T>()),
                   std::transform(ALL(x.host), host_to, Doubled<T>())));
  EXPECT(out.agree(THRUST(inclusive_scan)(ALL(x.device), to),
                   std::inclusive_scan(ALL(x.host), host_to)));
  EXPECT(out.agree(THRUST(adjacent_difference)(ALL(x.device), to),
                   std::adjacent_difference(ALL(x.host), host_to)));
  EXPECT(out.agree(THRUST(copy_if)(ALL(x.device), to, IsSmall()),
                   std::copy_if(ALL(x.host), host_to, IsSmall())));
  EXPECT(
      out.agree(THRUST(reverse_copy)(ALL(x.device), to), std::reverse_copy(ALL(x.host), host_to)));
  EXPECT(out.agree(THRUST(replace_copy)(ALL(x.device), to, T{3}, T{99}),
                   std::replace_copy(ALL(x.host), host_to, T{3}, T{99})));
  EXPECT(out.agree(THRUST(remove_if)(to, to + n, IsSmall()),
                   std::remove_if(host_to, host_to + n, IsSmall())));
  EXPECT(y.agree(THRUST(stable_partition)(ALL(y.device), IsSmall()),
                 std::stable_partition(ALL(y.host), IsSmall())));

  // The order that sorts x, applied both ways.
  Both<int> order{std::vector<int>(n)};
  THRUST(sequence)(ALL(order.device));
  std::iota(ALL(order.host), 0);
  std::stable_sort(ALL(order.host), [&](int a, int b) { return x.host[a] < x.host[b]; });
  Both<T> keys(x.host);
  THRUST(stable_sort_by_key)(ALL(keys.device), order.device.begin());
  std::sort(ALL(keys.host));
  EXPECT(keys.agree() && order.agree());
  THRUST(scatter)(ALL(keys.device), order.device.begin(), to);
  EXPECT(out.agree(to + n, std::copy(ALL(x.host), host_to)));
  EXPECT(out.agree(THRUST(gather)(ALL(order.device), x.device.begin(), to),
                   std::copy(ALL(keys.host), host_to)));

  THRUST(sort)(ALL(y.device), Less());
  std::sort(ALL(y.host));
  EXPECT(y.agree() && THRUST(is_sorted)(ALL(y.device)));
  EXPECT(THRUST(lower_bound)(ALL(y.device), T{30}) - y.device.begin() ==
         std::lower_bound(ALL(y.host), T{30}) - y.host.begin());
  EXPECT(out.agree(THRUST(merge)(ALL(keys.device), ALL(y.device), to),
                   std::merge(ALL(keys.host), ALL(y.host), host_to)));
  if (tries_sets) {
    EXPECT(out.agree(THRUST(set_intersection)(ALL(keys.device), ALL(y.device), to),
                     std::set_intersection(ALL(keys.host), ALL(y.host), host_to)));
  }
  EXPECT(y.agree(THRUST(unique)(ALL(y.device)), std::unique(ALL(y.host))));
}

template <class T>
void check_cub(int n) {
  Both<T> x(random_values<T>(n, 3));
  Both<T> out{std::vector<T>(n)};
  Both<int> counts{std::vector<int>(n + 50)};
  Both<int> found{std::vector<int>(1)};
  const auto host_to = out.host.begin();
  const auto agrees_up_to = [&](auto end) {
    return found.device[0] == end - host_to && out.agree(end - host_to);
  };

  CUB(DeviceReduce::Sum, x.data(), out.data(), n);
  EXPECT(out.device[0] == std::accumulate(ALL(x.host), T{}));
  CUB(DeviceReduce::Min, x.data(), out.data(), n);
  EXPECT(out.device[0] == *std::min_element(ALL(x.host)));
  thrust::device_vector<std::int64_t> position(1);
  CUB(DeviceReduce::ArgMax, x.data(), out.data(), thrust::raw_pointer_cast(position.data()), n);
  EXPECT(position[0] == std::max_element(ALL(x.host)) - x.host.begin());
  CUB(DeviceScan::ExclusiveSum, x.data(), out.data(), n);
  std::exclusive_scan(ALL(x.host), host_to, T{});
  EXPECT(out.agree());
  CUB(DeviceSelect::If, x.data(), out.data(), found.data(), n, IsSmall());
  EXPECT(agrees_up_to(std::copy_if(ALL(x.host), host_to, IsSmall())));
  CUB(DeviceSelect::Unique, x.data(), out.data(), found.data(), n);
  EXPECT(agrees_up_to(std::unique_copy(ALL(x.host), host_to)));
  CUB(DevicePartition::If, x.data(), out.data(), found.data(), n, IsSmall());
  EXPECT(
      agrees_up_to(std::partition_copy(ALL(x.host), host_to, out.host.rbegin(), IsSmall()).first) &&
      out.agree());
  CUB(DeviceAdjacentDifference::SubtractLeftCopy, x.data(), out.data(), n);
  std::adjacent_difference(ALL(x.host), host_to);
  EXPECT(out.agree());
  CUB(DeviceHistogram::HistogramEven, x.data(), counts.data(), 51, T{0}, T{50}, n);
  for (const T value : x.host) ++counts.host[static_cast<int>(value)];
  EXPECT(counts.agree(50));

  // Three segments, of which one is empty.
  Both<int> ends({0, n / 3, n / 3, n});
  const auto middle = x.host.begin() + n / 3;
  CUB(DeviceSegmentedReduce::Sum, x.data(), counts.data(), 3, ends.data(), ends.data() + 1);
  EXPECT(counts.device[1] == 0 && counts.device[2] == std::accumulate(middle, x.host.end(), 0));
  CUB(DeviceSegmentedRadixSort::SortKeys, x.data(), out.data(), n, 3, ends.data(), ends.data() + 1);
  out.host = x.host;
  std::sort(host_to, host_to + n / 3);
  std::sort(host_to + n / 3, out.host.end());
  EXPECT(out.agree());
  thrust::fill(ALL(out.device), T{});
  CUB(DeviceSegmentedSort::SortKeys, x.data(), out.data(), n, 3, ends.data(), ends.data() + 1);
  EXPECT(out.agree());

  CUB(DeviceRadixSort::SortKeysDescending, x.data(), out.data(), n);
  std::sort(out.host.rbegin(), out.host.rend());
  EXPECT(out.agree());
  CUB(DeviceMergeSort::SortKeys, x.data(), n, Less());
  std::sort(ALL(x.host));
  EXPECT(x.agree());

  // Now x has runs of equal keys.
  const auto runs = std::unique_copy(ALL(x.host), host_to);
  std::transform(host_to, runs, counts.host.begin(),
                 [&](T key) { return std::count(ALL(x.host), key); });
  CUB(DeviceRunLengthEncode::Encode, x.data(), out.data(), counts.data(), found.data(), n);
  EXPECT(agrees_up_to(runs) && counts.agree(runs - host_to));
  Both<int> ones(std::vector<int>(n, 1));
  thrust::fill(ALL(counts.device), 0);
  CUB(DeviceReduce::ReduceByKey, x.data(), out.data(), ones.data(), counts.data(), found.data(),
      thrust::plus<int>(), n);
  EXPECT(agrees_up_to(runs) && counts.agree(runs - host_to));
  CUB(DeviceScan::InclusiveSumByKey, x.data(), ones.data(), counts.data(), n);
  for (int i = 0; i < n; ++i)
    counts.host[i] = i > 0 && x.host[i] == x.host[i - 1] ? counts.host[i - 1] + 1 : 1;
  EXPECT(counts.agree(n));
}

}  // namespace

int main(int argc, char** /*argv*/) {
  for (const int size : {1, 1000, 70001}) {
    check_thrust<int>(size, argc > 1);
    check_thrust<double>(size, argc > 1);
    check_cub<float>(size);
    check_cub<long long>(size);
  }
  std::printf("%zu algorithms\n", called.size());
  return finish();
}
