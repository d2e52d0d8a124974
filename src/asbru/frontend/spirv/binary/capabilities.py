"""The capabilities that a module may declare."""

from typing import Final

from asbru.frontend.spirv.binary.decode import Instruction
from asbru.frontend.spirv.binary.grammar import CAPABILITIES

_SUPPORTED: Final = """
Matrix Shader Float16 Int64 Int16 Int8 AtomicStorage AtomicStorageOps ImageGatherExtended
StorageImageMultisample UniformBufferArrayDynamicIndexing SampledImageArrayDynamicIndexing
StorageBufferArrayDynamicIndexing StorageImageArrayDynamicIndexing ClipDistance CullDistance
ImageCubeArray SampleRateShading ImageRect SampledRect InputAttachment Sampled1D Image1D
SampledCubeArray SampledBuffer ImageBuffer ImageMSArray StorageImageExtendedFormats ImageQuery
DerivativeControl InterpolationFunction StorageImageReadWithoutFormat
StorageImageWriteWithoutFormat GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic
GroupNonUniformBallot GroupNonUniformShuffle GroupNonUniformShuffleRelative
GroupNonUniformClustered GroupNonUniformQuad UniformDecoration SubgroupBallotKHR SubgroupVoteKHR
DrawParameters StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16
StorageInputOutput16 StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess StoragePushConstant8
StencilExportEXT ShaderNonUniform InputAttachmentArrayDynamicIndexing
UniformTexelBufferArrayDynamicIndexing StorageTexelBufferArrayDynamicIndexing
UniformBufferArrayNonUniformIndexing SampledImageArrayNonUniformIndexing
StorageBufferArrayNonUniformIndexing StorageImageArrayNonUniformIndexing
InputAttachmentArrayNonUniformIndexing UniformTexelBufferArrayNonUniformIndexing
StorageTexelBufferArrayNonUniformIndexing VulkanMemoryModel VulkanMemoryModelDeviceScope
DemoteToHelperInvocation ExpectAssumeKHR RoundingModeRTE DenormPreserve SignedZeroInfNanPreserve
MultiView MinLod RuntimeDescriptorArray PhysicalStorageBufferAddresses
"""
SUPPORTED: Final = frozenset(_SUPPORTED.split())


def check_capability(instruction: Instruction, other_stages: bool) -> None:
    """`other_stages` says that the module has entry points which are not being compiled."""
    number = instruction.word(0)
    name = CAPABILITIES.get(number, f"number {number}")
    # A fragment shader declares Geometry just to read gl_PrimitiveID.
    if name in SUPPORTED or name == "Geometry" or (name == "Tessellation" and other_stages):
        return
    raise instruction.error(f"capability {name} is not supported")
