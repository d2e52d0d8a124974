"""What a shader may use that Arm's driver offers and Panfrost does not.

A front end sets the key in `nir.Shader.properties`, and the linker lists it in the interface.
docs/drivers.md says what the driver has to do for each.
"""

from typing import Final

MULTIVIEW: Final = "multiview"
PIXEL_LOCAL_STORAGE: Final = "pixel_local_storage"
DEPTH_STENCIL_FETCH: Final = "depth_stencil_fetch"
ADVANCED_BLENDING: Final = "advanced_blending"
YUV_TARGET: Final = "yuv_target"
DESCRIPTOR_ARRAYS: Final = "unsized_descriptor_arrays"
BUFFER_ADDRESSES: Final = "buffer_addresses"
FEATURES: Final = (
    MULTIVIEW,
    PIXEL_LOCAL_STORAGE,
    DEPTH_STENCIL_FETCH,
    ADVANCED_BLENDING,
    YUV_TARGET,
    DESCRIPTOR_ARRAYS,
    BUFFER_ADDRESSES,
)


def in_words(features: list[str]) -> str:
    return " and ".join([name.replace("_", " ").replace("yuv", "a YUV") for name in features])
