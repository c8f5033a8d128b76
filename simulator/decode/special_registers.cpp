#include "simulator/decode/special_registers.hpp"

#include <algorithm>

#include "simulator/machine/block.hpp"

namespace lockstep::sim {
namespace {

using Fill = decltype(SpecialRegister::fill);

template <class F>
constexpr Fill by_lane(F /*value*/) {
  return [](const Warp& /*warp*/, int /*axis*/, std::uint32_t* out) {
    for (int lane = 0; lane < warp_size; ++lane) out[lane] = F()(lane);
  };
}

template <class F>
constexpr Fill uniform(F /*value*/) {
  return [](const Warp& warp, int axis, std::uint32_t* out) {
    std::fill_n(out, warp_size,
                static_cast<std::uint32_t>(F()(warp, warp.block().launch.shape, axis)));
  };
}

void thread_index(const Warp& warp, int axis, std::uint32_t* out) {
  const Dim3& size = warp.block().launch.shape.block;
  if (axis == 0 && size[1] * size[2] == 1) {
    for (int lane = 0; lane < warp_size; ++lane) out[lane] = warp.first_thread() + lane;
    return;
  }
  // Exact for numbers this small, and there is vector code for it.
  const auto quotient = [](int a, std::uint32_t b) {
    return static_cast<int>((static_cast<float>(a) + 0.5F) / static_cast<float>(b));
  };
  const std::uint32_t below = axis == 0 ? 1 : axis == 1 ? size[0] : size[0] * size[1];
  const std::uint32_t extent = size[axis];
  const auto first = static_cast<int>(warp.first_thread());
  for (int lane = 0; lane < warp_size; ++lane) {
    const int number = quotient(first + lane, below);
    out[lane] = number - quotient(number, extent) * extent;
  }
}

using Shape = const LaunchShape&;

constexpr std::pair<std::string_view, Fill> registers[] = {
    {"%tid", thread_index},
    {"%ntid", uniform([](const Warp&, Shape shape, int axis) { return shape.block[axis]; })},
    {"%ctaid", uniform([](const Warp& warp, Shape, int axis) { return warp.block().index[axis]; })},
    {"%nctaid", uniform([](const Warp&, Shape shape, int axis) { return shape.grid[axis]; })},
    {"%warpid",
     uniform([](const Warp& warp, Shape, int) { return warp.first_thread() / warp_size; })},
    {"%nwarpid", uniform([](const Warp&, Shape, int) { return 64; })},
    {"%smid",
     uniform([](const Warp& warp, Shape, int) { return warp.block().number % multiprocessors; })},
    {"%nsmid", uniform([](const Warp&, Shape, int) { return multiprocessors; })},
    {"%envreg1", uniform([](const Warp&, Shape shape, int) { return shape.workspace >> 32; })},
    {"%envreg2", uniform([](const Warp&, Shape shape, int) { return shape.workspace; })},
    {"%dynamic_smem_size",
     uniform([](const Warp&, Shape shape, int) { return shape.dynamic_shared_bytes; })},
    {"%total_smem_size", uniform([](const Warp& warp, Shape shape, int) {
       return warp.block().launch.program.shared_bytes + shape.dynamic_shared_bytes;
     })},
    {frame_register, uniform([](const Warp& warp, Shape, int) { return warp.frame(); })},
    {"%laneid", by_lane([](int lane) { return lane; })},
    {"%lanemask_eq", by_lane([](int lane) { return lane_bit(lane); })},
    {"%lanemask_lt", by_lane([](int lane) { return lane_bit(lane) - 1; })},
    {"%lanemask_le", by_lane([](int lane) { return lane_bit(lane) * 2 - 1; })},
    {"%lanemask_gt", by_lane([](int lane) { return ~(lane_bit(lane) * 2 - 1); })},
    {"%lanemask_ge", by_lane([](int lane) { return ~(lane_bit(lane) - 1); })},
    {"WARP_SZ", by_lane([](int /*lane*/) { return warp_size; })},
};

}  // namespace

// It runs at a steady rate for each reading, so that a timed wait ends and a run repeats.
void read_clock(Warp& warp, const Instruction& instruction, LaneMask lanes) {
  const std::uint64_t now = warp.block().clock += 1000;
  blend<std::uint64_t>(warp.row(instruction.out[0]), lanes, [=](auto /*lane*/) { return now; });
  warp.set_undefined(instruction.out[0], lanes, 0);
}

std::optional<SpecialRegister> find_special_register(std::string_view name) {
  int axis = 0;
  if (name.ends_with(".x") || name.ends_with(".y") || name.ends_with(".z")) {
    axis = name.back() - 'x';
    name.remove_suffix(2);
  }
  for (const auto& [spelling, fill] : registers) {
    if (spelling == name)
      return SpecialRegister{no_slot, fill, axis,
                             name == "%ntid" || name == "%nctaid" || name.starts_with("%lane")};
  }
  return std::nullopt;
}

}  // namespace lockstep::sim
