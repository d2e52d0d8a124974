"""The extensions that asbru supports."""

from __future__ import annotations

from typing import Final

# The first desktop version and the first ES version that can enable them; 0 for none.
_GROUPS: Final = (
    (110, 100, "EXT_shader_framebuffer_fetch EXT_shader_framebuffer_fetch_non_coherent"),
    (110, 100, "GOOGLE_cpp_style_line_directive GOOGLE_include_directive"),
    (110, 100, "EXT_control_flow_attributes"),
    (110, 0, "AMD_conservative_depth AMD_shader_stencil_export AMD_shader_trinary_minmax"),
    (110, 0, "ARB_arrays_of_arrays ARB_compute_shader ARB_conservative_depth ARB_draw_buffers"),
    (110, 0, "ARB_draw_instanced ARB_explicit_attrib_location ARB_explicit_uniform_location"),
    (110, 0, "ARB_fragment_coord_conventions ARB_sample_shading ARB_separate_shader_objects"),
    (110, 0, "ARB_shader_atomic_counters ARB_shader_bit_encoding ARB_shader_group_vote"),
    (110, 0, "ARB_shader_image_load_store ARB_shader_image_size ARB_shader_stencil_export"),
    (110, 0, "ARB_shader_storage_buffer_object ARB_shader_texture_image_samples"),
    (110, 0, "ARB_shader_texture_lod ARB_shading_language_420pack ARB_shading_language_include"),
    (110, 0, "ARB_shading_language_packing ARB_texture_cube_map_array ARB_texture_gather"),
    (110, 0, "ARB_texture_multisample ARB_texture_query_levels ARB_texture_query_lod"),
    (110, 0, "ARB_texture_rectangle ARB_uniform_buffer_object EXT_gpu_shader4 EXT_texture_array"),
    (130, 300, "EXT_shader_integer_mix MESA_shader_integer_functions EXT_texture_shadow_lod"),
    (130, 0, "ARB_cull_distance"),
    (140, 0, "ARB_enhanced_layouts ARB_shader_atomic_counter_ops ARB_shader_draw_parameters"),
    (150, 0, "ARB_derivative_control ARB_gpu_shader5 ARB_ES3_1_compatibility"),
    (140, 310, "KHR_shader_subgroup_basic KHR_shader_subgroup_vote KHR_shader_subgroup_ballot"),
    (140, 310, "KHR_shader_subgroup_arithmetic KHR_shader_subgroup_shuffle"),
    (140, 310, "KHR_shader_subgroup_shuffle_relative KHR_shader_subgroup_clustered"),
    (140, 310, "KHR_shader_subgroup_quad"),
    (0, 100, "ARM_shader_framebuffer_fetch EXT_blend_func_extended EXT_draw_buffers"),
    (0, 100, "EXT_draw_instanced EXT_separate_shader_objects OES_EGL_image_external"),
    (0, 100, "EXT_frag_depth EXT_shader_texture_lod EXT_shadow_samplers"),
    (0, 100, "OES_standard_derivatives OES_texture_3D EXT_shader_non_constant_global_initializers"),
    (0, 300, "EXT_clip_cull_distance EXT_conservative_depth OES_EGL_image_external_essl3"),
    (0, 300, "NV_shader_noperspective_interpolation OES_sample_variables"),
    (0, 300, "OES_shader_multisample_interpolation EXT_shader_pixel_local_storage EXT_YUV_target"),
    (0, 100, "ARM_shader_framebuffer_fetch_depth_stencil"),
    (150, 300, "KHR_blend_equation_advanced OVR_multiview OVR_multiview2"),
    (0, 310, "EXT_gpu_shader5 OES_gpu_shader5 EXT_shader_io_blocks OES_shader_io_blocks"),
    (0, 310, "EXT_texture_buffer OES_texture_buffer EXT_texture_cube_map_array"),
    (0, 310, "OES_texture_cube_map_array OES_shader_image_atomic NV_image_formats"),
    (0, 310, "OES_texture_storage_multisample_2d_array EXT_shader_implicit_conversions"),
)
_ONLY_ES_100: Final = "EXT_frag_depth EXT_shader_texture_lod EXT_shadow_samplers"


def supported_extensions(version: int, es: bool) -> list[str]:
    retired = _ONLY_ES_100.split() if version > 100 else []
    return [
        f"GL_{name}"
        for desktop_version, es_version, names in _GROUPS
        if 0 < (es_version if es else desktop_version) <= version
        for name in names.split()
        if name not in retired
    ]
