#include "simulator/ptx_run.hpp"
#include "support/catch.hpp"

namespace lockstep::test {
namespace {

void check_all(const std::vector<std::pair<std::string, std::uint64_t>>& examples) {
  for (const auto& [statements, expected] : examples) {
    INFO(statements);
    CHECK(run_ptx(statements) == Values{expected});
  }
}

}  // namespace

TEST_CASE("Rarer integer, packed and conversion instructions follow the PTX manual") {
  check_all({
      {"add.sat.s32 r, 0x7fffffff, 1;", 0x7fffffff},
      {"mul24.lo.s32 r, 0x1ffffff, 2;", 0xfffffffe},
      {"mad24.hi.u32 r, 0x800000, 0x800000, 1;", 0x40000001},
      {"sad.s32 r, -3, 4, 10;", 17},
      {"min.relu.s32 r, -3, 4;", 0},
      {"max.s16x2 r, 0xffff0001, 0x00020000;", 0x00020001},
      {"add.u16x2 r, 0xffff, 0x10001;", 0x10000},
      {"dp4a.u32.s32 r, 0x01020304, 0xff010101, 10;", 18},
      {"dp2a.hi.s32.u32 r, 0xffff0002, 0x03040000, 0;", 5},
      {"vadd4.u32.u32.u32.sat r, 0xff010203, 0x01010101, r1;", 0xff020304},
      {"vsub2.s32.s32.s32 r, 0x00010000, 0x00020001, r1;", 0xffffffff},
      {"vavrg4.u32.u32.u32 r, 1, 2, r1;", 2},
      {"vabsdiff4.u32.u32.u32.add r, 0x0a000005, 0x01000009, 100;", 113},
      {"vmin2.s32.s32.s32 r, 0x8000, 1, r1; vmax4.u32.u32.u32 r, r, 7, r1;", 0x8007},
      {"vset4.u32.u32.lt r, 0x01000200, 0x02000100, r1;", 0x01000000},
      {"lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x96;", 0x96},
      {"fns.b32 r, 0xaaaaaaaa, 3, 1; fns.b32 r1, 0xaaaaaaaa, 2, -1; add.u32 r, r, r1;", 4},
      {"bmsk.wrap.b32 r, 33, 2;", 6},
      {"szext.clamp.s32 r, 0x1c, 4;", 0xfffffffc},
      {"cnot.b32 r, 0;", 1},
      {"set.lt.f32.s32 r, -1, 0;", 0x3f800000},
      {"slct.u32.f32 r, 1, 2, 0f80000000;", 1},
      {"testp.subnormal.f32 p, 0f00000001; selp.b32 r, 1, 0, p;", 1},
      {"cvt.sat.u8.s32 r, -4; cvt.sat.s8.u32 r1, 200; add.u32 r, r, r1;", 127},
      {"cvt.rna.tf32.f32 r, 0f3f801000;", 0x3f802000},
      {"cvt.rn.satfinite.f16.f32 h, 0f7f800000; cvt.u32.u16 r, h;", 0x7bff},
      {"cvt.rn.relu.bf16.f32 h, 0fbf800000; cvt.u32.u16 r, h;", 0},
      {"cvt.rn.bf16.u64 h, 0x8080000000000001; cvt.u32.u16 r, h;", 0x5f01},
      {"isspacep.global p, g; isspacep.shared q, g; xor.pred p, p, q; selp.b32 r, 1, 0, p;", 1},
      {"match.all.sync.b32 r|p, 5, 1; selp.b64 d, 8, 0, p;", 9},
      {"redux.sync.min.s32 r, -4, 1;", 0xfffffffc},
      {"elect.sync r|p, 1; selp.b32 r, 6, r, p;", 6},
      {"mov.u32 r1, 1; list: .branchtargets one, two; brx.idx r1, list; one: add.u32 r, r, 1; two: "
       "add.u32 r, r, 2;",
       2},
      {"st.u32 [g], 7; st.shared.u32 [s], 1; cp.async.ca.shared.global [s], [g], 4; "
       "cp.async.commit_group;"
       "ld.shared.u32 r1, [s]; cp.async.wait_group 0; ld.shared.u32 r, [s]; mad.lo.u32 r, r, 10, "
       "r1;",
       71},
  });
}

TEST_CASE("Integer instructions wrap, widen and shift as the PTX manual says") {
  check_all({
      {"add.s32 r, 0x7fffffff, 1;", 0x80000000},
      {"sub.u64 d, 0, 1;", ~0ULL},
      {"add.cc.u32 r1, -1, 2; addc.cc.u32 r1, -1, 0; addc.u32 r, r1, 5;", 6},
      {"sub.cc.u64 d1, 0, 1; subc.u64 d, 7, 2;", 4},
      {"mad.lo.cc.u32 r1, -1, 1, 1; madc.hi.u32 r, -1, -1, 0;", 0xffffffff},
      {"add.u16 h, 0xffff, 3; cvt.u32.u16 r, h;", 2},
      {"mul.hi.s32 r, -2, 0x7fffffff;", 0xffffffff},
      {"mul.hi.u64 d, -1, -1;", ~0ULL - 1},
      {"mul.wide.s32 d, -3, 0x40000000;", 0xffffffff40000000},
      {"mad.lo.s32 r, 3, 4, 5;", 17},
      {"div.s32 r, -7, 2;", 0xfffffffd},
      {"rem.s32 r, -7, 2;", 0xffffffff},
      {"div.u32 r, 0xffffffff, 0xfffffffe;", 1},
      {"div.u32 r, 0xffffffff, 1;", 0xffffffff},
      {"div.s64 d, 0x8000000000000000, -1;", 1ULL << 63},
      {"rem.u64 d, -1, 10;", 5},
      {"min.s32 r, -1, 1;", 0xffffffff},
      {"max.u32 r, -1, 1;", 0xffffffff},
      {"abs.s32 r, -5; neg.s32 r, r;", 0xfffffffb},
      {"shl.b32 r, 1, 32;", 0},
      {"shr.s32 r, 0x80000000, 99;", 0xffffffff},
      {"shr.u64 d, -1, 63;", 1},
      {"shr.s16 h, 0x8000, 4; cvt.u32.u16 r, h;", 0xf800},
      {"shf.l.wrap.b32 r, 0xf0000000, 1, 36;", 0x1f},
      {"shf.r.clamp.b32 r, 1, 2, 40;", 2},
      {"popc.b64 r, -1;", 64},
      {"clz.b32 r, 0;", 32},
      {"brev.b32 r, 6;", 0x60000000},
      {"bfind.s32 r, -2;", 0},
      {"bfind.shiftamt.u32 r, 0x10;", 27},
      {"bfe.s32 r, 0xa0, 4, 4;", 0xfffffffa},
      {"bfe.u32 r, 0xf0000000, 28, 16;", 15},
      {"bfi.b32 r, 0xff, 0x1001, 4, 4;", 0x10f1},
      {"prmt.b32 r, 0x33221180, 0x77665544, 0x8740;", 0xff774480},
      {"not.b32 r, 1; xor.b32 r, r, 3; and.b32 r, r, 0xff; or.b32 r, r, 0x100;", 0x1fd},
      {"mov.b64 d, {1, 2};", 0x200000001},
      {"mov.b32 {h, h1}, 0x12345678; mov.b32 r, {h1, h};", 0x56781234},
      {"setp.lo.u32 p, 1, -1; selp.b32 r, 7, 9, p;", 7},
      {"setp.gt.s32 p|q, 1, 2; setp.eq.and.s32 p, 1, 1, !q; selp.b32 r, 7, 9, p;", 9},
  });
}

TEST_CASE("Float instructions round, flush and saturate as their modifiers say") {
  check_all({
      {"add.rn.f32 r, 0f3F800000, 0f33800000;", 0x3f800000},
      {"add.rp.f32 r, 0f3F800000, 0f33800000;", 0x3f800001},
      {"sub.rz.f32 r, 0f3F800000, 0f00000001;", 0x3f7fffff},
      {"sub.rm.f64 d, 1.0, 1.0;", 1ULL << 63},
      {"fma.rn.f32 r, 0f3F800001, 0f3F800001, 0fBF800002;", 0x28800000},
      {"mul.f32 r, 0f00800000, 0.5;", 0x00400000},
      {"mul.ftz.f32 r, 0f80800000, 0.5;", 0x80000000},
      {"add.sat.f32 r, 0.75, 0.75;", 0x3f800000},
      {"add.f32 r, 0fFFC00001, 1.0;", 0x7fffffff},
      {"div.rn.f32 r, 1.0, 3.0;", 0x3eaaaaab},
      {"div.rz.f32 r, 1.0, 3.0;", 0x3eaaaaaa},
      {"div.approx.f32 r, 0f7F000000, 0f7F000000;", 0},
      {"sqrt.rn.f64 d, 2.0;", 0x3ff6a09e667f3bcd},
      {"ex2.approx.f32 r, 3.0;", 0x41000000},
      {"min.f32 r, 0f7FC00000, 2.0;", 0x40000000},
      {"min.f32 r, 0.0, 0f80000000;", 0x80000000},
      {"max.f32 r, 0f80000000, 0.0;", 0},
      {"max.NaN.f32 r, 0f7FC00000, 2.0;", 0x7fffffff},
      {"copysign.f32 r, -1.0, 2.0;", 0xc0000000},
      {"setp.ne.f32 p, 0f7FC00000, 1.0; selp.b32 r, 1, 0, p;", 0},
      {"setp.neu.f32 p, 0f7FC00000, 1.0; selp.b32 r, 1, 0, p;", 1},
      {"setp.gtu.f32 p, 1.0, 2.0; selp.b32 r, 1, 0, p;", 0},
      {"setp.leu.f32 p, 1.0, 2.0; selp.b32 r, 1, 0, p;", 1},
      {"setp.nan.f64 p, 0dFFF8000000000000, 1.0; selp.b32 r, 1, 0, p;", 1},
      {"setp.eq.ftz.f32 p, 0f00000001, 0.0; selp.b32 r, 1, 0, p;", 1},
  });
}

TEST_CASE("Conversions round once and saturate") {
  check_all({
      {"cvt.rni.s32.f32 r, 2.5;", 2},
      {"cvt.rmi.s32.f32 r, -0.5;", 0xffffffff},
      {"cvt.rzi.s32.f32 r, 0f4F000000;", 0x7fffffff},
      {"cvt.rzi.u32.f32 r, -3.0;", 0},
      {"cvt.rzi.s32.f32 r, 0f7FC00000;", 0},
      {"cvt.rpi.f32.f32 r, 1.25;", 0x40000000},
      {"cvt.rz.f32.s64 r, 0x1000001ffffffff;", 0x5b800000},
      {"cvt.rn.f32.u64 r, -1;", 0x5f800000},
      {"cvt.rn.f16.f64 h, 0d3FF0020000000001; cvt.u32.u16 r, h;", 0x3c01},
      {"cvt.rz.f16.f32 h, 1000000.0; cvt.u32.u16 r, h;", 0x7bff},
      {"cvt.rn.bf16.f32 h, 0f3F818000; cvt.u32.u16 r, h;", 0x3f82},
      {"mov.b16 h, 1; cvt.f32.f16 r, h;", 0x33800000},
      {"mov.b32 r1, 0x180; cvt.s64.s8 d, r1;", 0xffffffffffffff80},
  });
}

TEST_CASE("Loads, stores and atomics reach every state space") {
  check_all({
      {"st.global.u8 [g], 0x80; ld.global.s8 d, [g];", 0xffffffffffffff80},
      {"st.v2.u32 [g+8], {1, 2}; ld.u64 d, [g+8];", 0x200000001},
      {"st.shared.u32 [s+4], 9; cvta.shared.u64 d1, s; ld.u32 r, [d1+4];", 9},
      {"mov.u32 r1, s; sub.u32 r1, r1, 8; st.shared.u32 [r1+8], 3; ld.shared.u32 r, [s];", 3},
      {"st.local.u64 [stack+8], 4; ld.local.u64 d, [stack+8];", 4},
      {"ld.global.u32 r, [table+8];", 0xfffffff9},
      {"st.u32 [g], 5; atom.cas.b32 r1, [g], 5, 8; atom.inc.u32 r1, [g], 8; ld.u32 r, [g];", 0},
      {"st.u32 [g], 5; red.min.s32 [g], -1; atom.exch.b32 r, [g], 0;", 0xffffffff},
      {"st.u32 [g], 1; red.global.add.f32 [g], 0f00000001; ld.u32 r, [g];", 0},
  });
}

TEST_CASE("An instruction that the simulator lacks is named, once it is reached") {
  CHECK_THROWS_WITH(run_ptx("pmevent 1;"),
                    has("lacks the instruction pmevent") && has("test.cu:7"));
  CHECK_THROWS_WITH(run_ptx("prmt.b32.f4e r, 1, 1, 1;"), has("prmt.b32.f4e"));
  CHECK_THROWS_WITH(run_ptx("mov.u32 r, %clusterid.x;"), has("%clusterid"));
  CHECK(run_ptx("setp.ne.u32 p, t, 0; @p pmevent 1; mov.b32 r, 1;") == Values{1});
}

}  // namespace lockstep::test
