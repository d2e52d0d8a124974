"""SPIR-V's decorations, execution modes, built-ins, storage classes and optional operands.

Each is honoured, irrelevant for the reason given, or refused by name. A number that no table has
is refused too. Names are written as in `grammar.py`; in a mask they are numbered by bit.
"""

from __future__ import annotations

from typing import Final

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.grammar import numbered
from asbru.frontend.support import Keyword, Support


class Enumeration:
    def __init__(self, kind: str, honoured: str, irrelevant: dict[str, str], refused: str) -> None:
        self.kind = kind
        self.keywords: dict[int, Keyword] = {}
        self._add(honoured, Support.HONOURED, "")
        self._add(refused, Support.REFUSED, "")
        for names, reason in irrelevant.items():
            self._add(names, Support.IRRELEVANT, reason)

    def _add(self, names: str, support: Support, reason: str) -> None:
        for number, name in numbered(names).items():
            self.keywords[number] = Keyword(name, support, reason)

    def accept(self, i: Instruction, number: int) -> str:
        """The name if it is honoured, and an empty string if it is irrelevant. Else raises."""
        keyword = self.keywords.get(number) or Keyword(f"number {number}", Support.REFUSED)
        if keyword.support is Support.REFUSED:
            raise i.error(f"{self.kind} {keyword.name} is not supported")
        return keyword.name if keyword.support is Support.HONOURED else ""

    def accept_mask(self, i: Instruction, mask: int) -> list[str]:
        """`accept` for each bit that is set, lowest first."""
        return [self.accept(i, bit) for bit in range(mask.bit_length()) if mask >> bit & 1]


_PROMISE: Final = "a promise by the shader, which a compiler need not use"
_HINT: Final = "a hint about speed"

DECORATIONS: Final = Enumeration(
    "decoration",
    honoured="""0:RelaxedPrecision SpecId Block BufferBlock RowMajor 6:ArrayStride MatrixStride
        11:BuiltIn 13:NoPerspective Flat 16:Centroid Sample Invariant Restrict 21:Volatile
        23:Coherent NonWritable 30:Location Component Index Binding DescriptorSet Offset
        39:FPRoundingMode 42:NoContraction 5300:NonUniform""",
    irrelevant={
        "5:ColMajor 20:Aliased 5356:AliasedPointer": "it is the default",
        "8:GLSLShared GLSLPacked": "a block's layout comes from its offsets and strides",
        "15:Patch": "only another entry point, for tessellation, can use such a variable",
        "25:NonReadable Uniform UniformId 4469:NoSignedWrap NoUnsignedWrap": _PROMISE,
        "44:Alignment 5355:RestrictPointer": _PROMISE,
        "43:InputAttachmentIndex": "an attachment is read through its descriptor",
        "5634:CounterBuffer UserSemantic UserTypeGOOGLE": "it is for reflection only",
    },
    refused="""10:CPacked 22:Constant 28:SaturatedConversion Stream 36:XfbBuffer XfbStride
        FuncParamAttr 40:FPFastMathMode LinkageAttributes 45:MaxByteOffset AlignmentId
        MaxByteOffsetId 4999:ExplicitInterpAMD 5285:PerVertexKHR""",
)

EXECUTION_MODES: Final = Enumeration(
    "execution mode",
    honoured="""6:PixelCenterInteger OriginUpperLeft OriginLowerLeft EarlyFragmentTests 17:LocalSize
        38:LocalSizeId 4461:SignedZeroInfNanPreserve""",
    irrelevant={
        "12:DepthReplacing 5027:StencilRefReplacingEXT": "the store to the built-in says the same",
        """14:DepthGreater DepthLess DepthUnchanged 5079:StencilRefUnchangedFrontAMD
        StencilRefGreaterFrontAMD StencilRefLessFrontAMD StencilRefUnchangedBackAMD
        StencilRefGreaterBackAMD StencilRefLessBackAMD""": _PROMISE,
        "4459:DenormPreserve 4462:RoundingModeRTE": "it is the default",
    },
    refused="""0:Invocations SpacingEqual SpacingFractionalEven SpacingFractionalOdd VertexOrderCw
        VertexOrderCcw 10:PointMode Xfb 18:LocalSizeHint InputPoints InputLines InputLinesAdjacency
        Triangles InputTrianglesAdjacency Quads Isolines OutputVertices OutputPoints
        OutputLineStrip OutputTriangleStrip VecTypeHint ContractionOff 33:Initializer Finalizer
        SubgroupSize SubgroupsPerWorkgroup SubgroupsPerWorkgroupId 39:LocalSizeHintId
        4421:SubgroupUniformControlFlowKHR 4446:PostDepthCoverage 4460:DenormFlushToZero
        4463:RoundingModeRTZ 5017:EarlyAndLateFragmentTestsAMD 5088:QuadDerivativesKHR
        RequireFullQuadsKHR 5366:PixelInterlockOrderedEXT PixelInterlockUnorderedEXT
        SampleInterlockOrderedEXT SampleInterlockUnorderedEXT ShadingRateInterlockOrderedEXT
        ShadingRateInterlockUnorderedEXT 6023:MaximallyReconvergesKHR 6028:FPFastMathDefault""",
)

# A built-in is refused only if the shader uses it, since compilers declare whole blocks of them.
BUILT_INS: Final = Enumeration(
    "built-in",
    honoured="""0:Position PointSize 3:ClipDistance CullDistance VertexId InstanceId PrimitiveId
        15:FragCoord PointCoord FrontFacing SampleId SamplePosition SampleMask 22:FragDepth
        HelperInvocation NumWorkgroups WorkgroupSize WorkgroupId LocalInvocationId
        GlobalInvocationId LocalInvocationIndex 36:SubgroupSize 38:NumSubgroups 40:SubgroupId
        SubgroupLocalInvocationId VertexIndex InstanceIndex 4416:SubgroupEqMask SubgroupGeMask
        SubgroupGtMask SubgroupLeMask SubgroupLtMask 4424:BaseVertex BaseInstance DrawIndex
        4440:ViewIndex 5014:FragStencilRefEXT""",
    irrelevant={},
    refused="""8:InvocationId Layer ViewportIndex TessLevelOuter TessLevelInner TessCoord
        PatchVertices 30:WorkDim GlobalSize EnqueuedWorkgroupSize GlobalOffset GlobalLinearId
        37:SubgroupMaxSize 39:NumEnqueuedSubgroups 4160:CoreIDARM CoreCountARM CoreMaxIDARM
        WarpIDARM WarpMaxIDARM 4432:PrimitiveShadingRateKHR 4438:DeviceIndex
        4444:ShadingRateKHR 4992:BaryCoordNoPerspAMD BaryCoordNoPerspCentroidAMD
        BaryCoordNoPerspSampleAMD BaryCoordSmoothAMD BaryCoordSmoothCentroidAMD
        BaryCoordSmoothSampleAMD BaryCoordPullModelAMD 5264:FullyCoveredEXT 5286:BaryCoordKHR
        BaryCoordNoPerspKHR 5292:FragSizeEXT FragInvocationCountEXT""",
)

STORAGE_CLASSES: Final = Enumeration(
    "storage class",
    honoured="""0:UniformConstant Input Uniform Output Workgroup 6:Private Function 9:PushConstant
        AtomicCounter 12:StorageBuffer 5349:PhysicalStorageBuffer""",
    irrelevant={},
    refused="5:CrossWorkgroup 8:Generic 11:Image",
)

MEMORY_OPERANDS: Final = Enumeration(
    "memory operand",
    honoured="0:Volatile 3:MakePointerAvailable MakePointerVisible NonPrivatePointer",
    irrelevant={"1:Aligned": _PROMISE, "2:Nontemporal": _HINT},
    refused="",
)

IMAGE_OPERANDS: Final = Enumeration(
    "image operand",
    honoured="""0:Bias Lod Grad ConstOffset Offset ConstOffsets Sample MinLod MakeTexelAvailable
        MakeTexelVisible NonPrivateTexel VolatileTexel SignExtend ZeroExtend 16:Offsets""",
    irrelevant={"14:Nontemporal": _HINT},
    refused="",
)
