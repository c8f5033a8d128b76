"""Runs PTX instructions on a GPU, and prints a digest of each one's results for the tests.

It needs only NVIDIA's driver and a card of sm_90 or later. With a file's name, it also writes the
results themselves there, 1,024 words for each line.
"""

import ctypes
import itertools
import re
import sys
from pathlib import Path

THREADS = 1024
PROBE = (Path(__file__).parent / "../simulator/probe.ptx").read_text()

# <a|b> stands for each alternative in turn. Operands follow from the types, unless they are given.
FORMS = """
<add|sub|min|max|mul.lo|mul.hi>.<s|u><16|32|64>
mad.<lo|hi>.<s|u><32|64>
<abs|neg>.s<16|32|64>
<and|or|xor|not>.b<16|32|64>
brev.b<32|64>
<add|sub|mul|fma>.<rn|rz|rm|rp><|.ftz|.sat>.f32
<add|sub|mul|fma|div|sqrt|rcp>.<rn|rz|rm|rp>.f64
<div|sqrt|rcp>.<rn|rz|rm|rp><|.ftz>.f32
<min|max><|.ftz|.NaN>.f32
<min|max|abs|neg|copysign>.f64
<abs|neg|copysign>.f32
<add|sub|mul|fma>.rn<|.ftz|.sat>.<f16|f16x2>
<add|sub|mul|fma>.rn.<bf16|bf16x2>
fma.rn.relu.<f16|f16x2|bf16|bf16x2>
<min|max><|.NaN>.<f16|f16x2|bf16|bf16x2>
<abs|neg>.<f16|f16x2|bf16|bf16x2>
setp.<eq|ne|lt|le|gt|ge>.<s16|u16|s32|u32|s64|u64|f16|bf16|f32|f64>
setp.<equ|neu|ltu|leu|gtu|geu|num|nan>.<f16|f32|f64>
set.<eq|lt|geu>.f16.f16 h, ha, hb; mov.b32 r, {h, h}
set.<eq|lt|geu>.<f16x2.f16x2|bf16x2.bf16x2|u32.f16x2|u32.bf16x2|u32.f32>
cvt.<rni|rzi|rmi|rpi>.<s16|u16|s32|u32|s64|u64>.<f16|bf16|f32|f64>
cvt.<rni|rzi|rmi|rpi>.<f16.f16|f32.f32|f64.f64>
cvt.<rn|rz|rm|rp>.<f16|f32|f64>.<s16|u32|s32|s64|u64>
cvt.<rn|rz|rm|rp>.<f16.f32|f16.f64|bf16.f32|bf16.f64|bf16.s32|f32.f64>
cvt.<f32.f16|f32.bf16|f64.f16|f64.f32|ftz.f64.f32|sat.f32.f32|rn.bf16.f16|rn.f16.bf16>
cvt<|.sat>.<s16|u16>.<s32|u32|s64>
cvt.<s64|u64>.<s16|u16|s32|u32>
cvt.<rn|rz><|.relu>.<f16x2|bf16x2>.f32 r, ra, rb
cvt.rn.relu.<f16|bf16>.f32
or.b32 r1, rb, 1; <div|rem>.<s|u>32 r, ra, r1
or.b64 d1, db, 1; <div|rem>.<s|u>64 d, da, d1
<shl.b32|shr.s32|shr.u32> r, ra, rb
<shl.b64|shr.s64|shr.u64> d, da, rb
shf.<l|r>.<wrap|clamp>.b32 r, ra, rb, rc
<popc.b32|clz.b32|bfind.s32|bfind.u32|bfind.shiftamt.u32> r, ra
<popc.b64|clz.b64|bfind.s64|bfind.u64> r, da
<bfe.s32|bfe.u32|prmt.b32|sad.u32|sad.s32|dp4a.u32.u32|dp4a.s32.s32> r, ra, rb, rc
<mul24.lo.s32|mul24.hi.u32|add.sat.s32|bmsk.clamp.b32|szext.clamp.s32> r, ra, rb
bfi.b32 r, ra, rb, rc, t
lop3.b32 r, ra, rb, rc, <0x96|0xe8|0xca>
mul.wide.<s|u>32 d, ra, rb
add.cc.u32 r1, ra, rb; <addc.u32|subc.u32> r, rc, rb
sub.cc.u32 r1, ra, rb; <addc.u32|subc.u32> r, rc, rb
testp.<finite|infinite|number|notanumber|normal|subnormal>.f32 p, ra; selp.b32 r, 1, 0, p
setp.lt.<f16x2|bf16x2> p|q, xa, xb; selp.b32 r1, 2, 0, q; selp.b32 r, 1, 0, p; add.u32 r, r, r1
shfl.sync.<up|down|bfly|idx>.b32 r, ra, rb, <0|31|0x1807|0x101f>, -1
setp.lt.s32 p, ra, 0; vote.sync.ballot.b32 r, p, -1
match.any.sync.b32 r, ra, -1
redux.sync.<add.s32|min.s32|max.u32|and.b32|xor.b32> r, ra, -1
st.u32 [g], ra; red.<add.f32|min.s32|inc.u32|dec.u32|xor.b32> [g], rb; ld.u32 r, [g]
st.u32 [g], xa; red.add.noftz.<f16x2|bf16x2> [g], xb; ld.u32 r, [g]
st.u32 [g], xa; red.add.noftz.<f16|bf16> [g], hc; ld.u32 r, [g]
"""
ARITY = dict.fromkeys(["abs", "neg", "not", "brev", "sqrt", "rcp", "cvt"], 1) | {"mad": 3, "fma": 3}

# The manual leaves the bits of these NaNs open.
QUIET = {
    "f64": "; setp.nan.f64 p, d, d; selp.b64 d, 1, d, p",
    "f32": "; setp.nan.f32 p, r, r; selp.b32 r, 1, r, p",
}


def register(kind):
    return "x" if kind.endswith("x2") else {"16": "h", "32": "r", "64": "d"}[kind[-2:]]


def completed(form):
    if " " in form:
        return ("mad.wide.u32 g, t, 8, g; " if "[g]" in form else "") + form + ";"
    name, *modifiers = form.split(".")
    kinds = [word for word in modifiers if re.search(r"\d\d", word)]
    operands = ", ".join(register(kinds[-1]) + letter for letter in "abc"[: ARITY.get(name, 2)])
    if name == "setp":
        return f"{form} p, {operands}; selp.b32 r, 1, 0, p;"
    result = register(kinds[0]).replace("x", "r")
    ending = "; cvt.u32.u16 r, h" if result == "h" else ""
    if kinds[0] == "f64" or (kinds[0] == "f32" and name in ("abs", "neg", "cvt")):
        ending = QUIET[kinds[0]]
    return f"{form} {result}, {operands}{ending};"


def statements():
    for line in FORMS.strip().splitlines():
        pieces = re.split("<(.*?)>", line)
        choices = [piece.split("|") if i % 2 else [piece] for i, piece in enumerate(pieces)]
        yield from (completed("".join(choice)) for choice in itertools.product(*choices))


def main():
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name, *arguments):
        if status := getattr(driver, name)(*arguments):
            raise RuntimeError(f"{name} gave error {status}")

    context, module, kernel, out, scratch = (ctypes.c_void_p() for _ in range(5))
    words = (ctypes.c_uint64 * THREADS)()
    size = ctypes.c_size_t(ctypes.sizeof(words))
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    for pointer in (out, scratch):
        call("cuMemAlloc_v2", ctypes.byref(pointer), size)
    arguments = (ctypes.c_void_p * 2)(*map(ctypes.addressof, (out, scratch)))
    results = b""
    for text in statements():
        source = PROBE.replace("// STATEMENTS", text)
        call("cuModuleLoadData", ctypes.byref(module), source.encode())
        call("cuModuleGetFunction", ctypes.byref(kernel), module, b"probe")
        call("cuLaunchKernel", kernel, 1, 1, 1, THREADS, 1, 1, 0, None, arguments, None)
        call("cuMemcpyDtoH_v2", words, out, size)
        results += bytes(words)
        digest = 0
        for word in words:
            digest = (digest ^ digest >> 32 ^ word) * 0x9E3779B97F4A7C15 % 2**64
        print(f"{digest:016x} {text}")
    if len(sys.argv) > 1:
        Path(sys.argv[1]).write_bytes(results)


if __name__ == "__main__":
    main()
