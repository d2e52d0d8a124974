"""Every intrinsic, as text that `intrinsics.py` reads.

    name(source source:components) -> components@bits,bits  index index  flag

Braces in a name list alternatives. A count of components is 1 if left out, `n` for the
instruction's own count and `*` for any. Capitals name a group below. The flags are `removable`
(it may go when its result is unused), `pure` (it may also be moved and merged) and `boolean` (its
result has 1 bit unless asked otherwise). A heading gives the class and, after it, the reason why
Bifrost has no use for what follows.
"""

from typing import Final

GROUPS: Final = {
    "ALIGN": "align_mul align_offset",
    "IMAGE": "image_dim image_array format access",
    "ATOMIC": "add,and,exchange,imax,imin,or,umax,umin,xor",
    "FLOATING": "fadd,fmax,fmin",
    "COUNTING": "add,and,exchange,max,min,or,xor",
}

TABLE: Final = """
[bifrost]
nop() removable
load_param() -> n  param_idx removable
convert_alu_types(value:n) -> n  src_type dest_type rounding_mode saturate pure
shader_clock() -> 2  memory_scope removable

load_deref(deref:*) -> n  access removable
store_deref(deref:* value:n)  write_mask access
copy_deref(target:* source:*)  dst_access src_access
memcpy_deref(target:* source:* bytes)  dst_access src_access
deref_buffer_array_length(deref:*) -> 1  pure
deref_atomic_{ATOMIC}(deref:* value) -> 1  access
deref_atomic_comp_swap(deref:* expected value) -> 1  access
interp_deref_at_centroid(deref) -> n  pure
interp_deref_at_offset(deref offset:2) -> n  pure
interp_deref_at_sample(deref sample) -> n  pure

load_input(offset) -> n  base component dest_type io_semantics pure
load_interpolated_input(barycentric:2 offset) -> n  base component dest_type io_semantics pure
load_barycentric_{pixel,centroid,sample}() -> 2  interp_mode pure
load_barycentric_at_offset(offset:2) -> 2  interp_mode pure
load_barycentric_at_sample(sample) -> 2  interp_mode pure
load_output(offset) -> n  base component dest_type io_semantics removable
store_output(value:n offset)  base write_mask component src_type io_semantics
load_raw_output_pan(sample) -> n  base pure
store_raw_output_pan(value:n)
store_combined_output_pan(colour:n offset depth stencil)  base component src_type

load_uniform(offset) -> n  base range dest_type pure
load_push_constant(offset) -> n  base range pure
load_{constant,kernel_input}(offset) -> n  base range ALIGN pure
load_ubo(block:* offset) -> n  access ALIGN range_base range pure
load_ubo_vec4(block:* slot) -> n  access component pure
get_{ubo,ssbo}_size(block:*) -> 1  pure
load_ssbo(block:* offset) -> n  access ALIGN removable
load_ssbo_address(block) -> n  pure
store_ssbo(value:n block:* offset)  write_mask access ALIGN
ssbo_atomic_{ATOMIC}(block:* offset value) -> 1  access
ssbo_atomic_comp_swap(block:* offset expected value) -> 1  access
load_shared(offset) -> n  base access ALIGN removable
store_shared(value:n offset)  base access write_mask ALIGN
shared_atomic_{ATOMIC}(offset value) -> 1  base
shared_atomic_comp_swap(offset expected value) -> 1  base
load_global(address) -> n  access ALIGN removable
load_global_constant(address) -> n  access ALIGN pure
store_global(value:n address)  write_mask access ALIGN
global_atomic_{ATOMIC}(address value) -> 1  base
global_atomic_comp_swap(address expected value) -> 1  base
load_scratch(offset) -> n  ALIGN removable
store_scratch(value:n offset)  ALIGN write_mask
load_{constant,shared}_base_ptr() -> n@32,64  pure
load_scratch_base_ptr() -> n@32,64  base pure
vulkan_resource_index(element) -> n  desc_set binding desc_type pure
vulkan_resource_reindex(resource:n delta) -> n  desc_type pure
load_vulkan_descriptor(resource:*) -> n  desc_type pure

atomic_counter_read(offset) -> 1  base removable
atomic_counter_{inc,pre_dec,post_dec}(offset) -> 1  base
atomic_counter_{COUNTING}(offset value) -> 1  base
atomic_counter_comp_swap(offset expected value) -> 1  base
atomic_counter_read_deref(deref:*) -> 1  removable
atomic_counter_{inc,pre_dec,post_dec}_deref(deref:*) -> 1
atomic_counter_{COUNTING}_deref(deref:* value) -> 1
atomic_counter_comp_swap_deref(deref:* expected value) -> 1

image_load(image coord:4 sample lod) -> n  IMAGE dest_type removable
image_store(image coord:4 sample value:n lod)  IMAGE src_type
image_size(image lod) -> n  IMAGE pure
image_{samples,format,order}(image) -> 1  IMAGE pure
image_atomic_{ATOMIC,inc_wrap,dec_wrap}(image coord:4 sample value) -> 1  IMAGE
image_atomic_comp_swap(image coord:4 sample expected value) -> 1  IMAGE
image_deref_load(deref coord:4 sample lod) -> n  access dest_type removable
image_deref_store(deref coord:4 sample value:n lod)  access src_type
image_deref_size(deref lod) -> n  access pure
image_deref_{samples,format,order}(deref) -> 1  access pure
image_deref_atomic_{ATOMIC,inc_wrap,dec_wrap}(deref coord:4 sample value) -> 1  access
image_deref_atomic_comp_swap(deref coord:4 sample expected value) -> 1  access
load_sampler_lod_parameters_pan(sampler) -> n  pure

{discard,demote,terminate}()
{discard,demote,terminate}_if(condition)
is_helper_invocation() -> 1  removable boolean
{control,memory,group_memory}_barrier()
memory_barrier_{atomic_counter,buffer,image,shared}()
scoped_barrier()  execution_scope memory_semantics memory_modes memory_scope

elect() -> 1  removable boolean
{first,last}_invocation() -> 1  removable
vote_{all,any}(condition) -> 1  removable boolean
vote_{feq,ieq}(value:n) -> 1  removable boolean
ballot(condition) -> n  removable
ballot_bit_count_{reduce,inclusive,exclusive}(ballot:4) -> 1  removable
ballot_find_{lsb,msb}(ballot:4) -> 1  removable
ballot_bitfield_extract(ballot:4 lane) -> 1  removable boolean
read_first_invocation(value:n) -> n  removable
{read_invocation,shuffle,quad_broadcast}(value:n lane) -> n  removable
shuffle_{xor,up,down}(value:n delta) -> n  removable
quad_swap_{horizontal,vertical,diagonal}(value:n) -> n  removable
reduce(value:n) -> n  reduction_op cluster_size removable
{inclusive,exclusive}_scan(value:n) -> n  reduction_op removable
load_subgroup_{eq,ge,gt,le,lt}_mask() -> n@32,64  pure
load_{subgroup_id,subgroup_invocation,subgroup_size,num_subgroups}() -> 1@32  pure

load_{vertex_id,vertex_id_zero_base,first_vertex,base_vertex}() -> 1@32  pure
load_{instance_id,base_instance,draw_id,is_indexed_draw}() -> 1@32  pure
load_{primitive_id,layer_id,view_index}() -> 1@32  pure
load_viewport_{scale,offset}() -> 3@32  pure
load_viewport_{x_scale,y_scale,z_scale,z_offset}() -> 1@32  pure
load_user_clip_plane() -> 4@32  ucp_id pure
load_{frag_coord,blend_const_color_rgba}() -> 4@32  pure
load_blend_const_color_{r,g,b,a}_float() -> 1@32  pure
load_{front_face,helper_invocation}() -> 1@1,32  pure boolean
load_{point_coord,sample_pos}() -> 2@32  pure
load_sample_pos_from_id(sample) -> 2  pure
load_sample_{id,id_no_per_sample,mask_in}() -> 1@32  pure
load_{local_invocation_id,local_group_size,work_group_id_zero_base}() -> 3@32  pure
load_{local_invocation_index,work_dim}() -> 1@32  pure
load_{work_group_id,base_work_group_id,num_work_groups}() -> 3@32,64  pure
load_{global_invocation_id,global_invocation_id_zero_base}() -> 3@32,64  pure
load_base_global_invocation_id() -> 3@32,64  pure
load_global_invocation_index() -> 1@32,64  pure

[generic floating-point atomics]
deref_atomic_{FLOATING}(deref:* value) -> 1  access
deref_atomic_fcomp_swap(deref:* expected value) -> 1  access
ssbo_atomic_{FLOATING}(block:* offset value) -> 1  access
ssbo_atomic_fcomp_swap(block:* offset expected value) -> 1  access
{shared,global}_atomic_{FLOATING}(offset value) -> 1  base
{shared,global}_atomic_fcomp_swap(offset expected value) -> 1  base
image_atomic_fadd(image coord:4 sample value) -> 1  IMAGE
image_deref_atomic_fadd(deref coord:4 sample value) -> 1  access

[generic bindless images]
bindless_image_load(handle coord:4 sample lod) -> n  IMAGE dest_type removable
bindless_image_store(handle coord:4 sample value:n lod)  IMAGE src_type
bindless_image_size(handle lod) -> n  IMAGE pure
bindless_image_{samples,format,order}(handle) -> 1  IMAGE pure
bindless_image_atomic_{ATOMIC,fadd,inc_wrap,dec_wrap}(handle coord:4 sample value) -> 1  IMAGE
bindless_image_atomic_comp_swap(handle coord:4 sample expected value) -> 1  IMAGE

[generic generic pointers]
addr_mode_is(address:*) -> 1  memory_modes pure boolean
deref_mode_is(deref:*) -> 1  memory_modes pure boolean

[generic fragment shader interlock]
{begin,end}_invocation_interlock()

[generic explicit per-vertex fragment inputs]
interp_deref_at_vertex(deref vertex) -> n  pure
load_barycentric_model() -> 3  interp_mode pure
load_input_vertex(vertex offset) -> n  base component dest_type io_semantics pure

[generic line rasterisation state]
load_line_{coord,width}() -> 1@32  pure

[generic geometry shaders]
{emit_vertex,end_primitive}()  stream_id
{emit_vertex,end_primitive}_with_counter(vertices count)  stream_id
set_vertex_and_primitive_count(vertices primitives)  stream_id

[generic geometry or tessellation shaders]
load_invocation_id() -> 1@32  pure
load_per_vertex_input(vertex offset) -> n  base component io_semantics pure

[generic tessellation]
load_patch_vertices_in() -> 1@32  pure
load_tess_coord() -> 3@32  pure
load_tess_level_inner{,_default}() -> 2@32  pure
load_tess_level_outer{,_default}() -> 4@32  pure
load_per_vertex_output(vertex offset) -> n  base component io_semantics removable
store_per_vertex_output(value:n vertex offset)  base write_mask component io_semantics
memory_barrier_tcs_patch()

[generic ray tracing]
trace_ray(scene:* flags mask record stride miss origin:3 near direction:3 far payload:*)
execute_callable(record payload:*)
report_ray_intersection(distance kind) -> 1  boolean
{ignore_ray_intersection,terminate_ray}()
load_ray_{flags,geometry_index,hit_kind,instance_custom_index,t_min,t_max}() -> 1@32  pure
load_ray_launch_{id,size}() -> 3@32  pure
load_ray_{object,world}_{origin,direction}() -> 3@32  pure
load_ray_{object_to_world,world_to_object}() -> 3@32  column pure
load_shader_record_ptr() -> 1@64  pure

[vendor AMD]
load_{color0,color1,user_data_amd}() -> 4@32  pure
{masked,quad}_swizzle_amd(value:n) -> n  swizzle_mask removable
mbcnt_amd(mask) -> 1  removable
write_invocation_amd(value:n written:n lane) -> n  removable
load_local_shared_r600(offset:n) -> n  component pure
store_local_shared_r600(value:n offset)  write_mask
store_tf_r600(value:n)
load_tcs_{in,out}_param_base_r600() -> 4@32  pure
load_tcs_{rel_patch_id,tess_factor_base}_r600() -> 1@32  pure

[vendor Broadcom]
load_aa_line_width() -> 1@32  pure
load_blend_const_color_{aaaa,rgba}8888_unorm() -> 1@32  pure
load_fb_layers_v3d() -> 1  pure
load_tlb_color_v3d(target) -> n  base component
store_tlb_sample_color_v3d(value:n target)  base component src_type

[vendor Intel]
{image,bindless_image}_load_raw_intel(image offset) -> n  IMAGE removable
{image,bindless_image}_store_raw_intel(image offset value:n)  IMAGE
image_deref_load_raw_intel(deref offset) -> n  access removable
image_deref_store_raw_intel(deref offset value:n)  access
image_deref_load_param_intel(deref) -> n  base pure
load_deref_block_intel(deref:*) -> n  access removable
store_deref_block_intel(deref:* value:n)  write_mask access
load_global_block_intel(address) -> n  access ALIGN removable
store_global_block_intel(value:n address)  write_mask access ALIGN
load_shared_block_intel(offset) -> n  base ALIGN removable
store_shared_block_intel(value:n offset)  base write_mask ALIGN
load_ssbo_block_intel(block:* offset) -> n  access ALIGN removable
store_ssbo_block_intel(value:n block:* offset)  write_mask access ALIGN
load_fs_input_interp_deltas(offset) -> 3  base component io_semantics pure
load_reloc_const_intel() -> 1@32  param_idx pure
load_simd_width_intel() -> 1@32  pure

[vendor Qualcomm]
bindless_resource_ir3(element) -> 1  desc_set pure
cond_end_ir3(condition)
end_patch_ir3()
load_global_ir3(address:2 offset) -> n  access ALIGN removable
store_global_ir3(value:n address:2 offset)  access ALIGN
load_shared_ir3(offset) -> n  base ALIGN removable
store_shared_ir3(value:n offset)  base ALIGN
load_ssbo_ir3(block offset word) -> n  access ALIGN removable
store_ssbo_ir3(value:n block offset word)  write_mask access ALIGN
ssbo_atomic_{ATOMIC}_ir3(block offset value word) -> 1  access
ssbo_atomic_comp_swap_ir3(block offset expected value word) -> 1  access
load_{gs_header,tcs_header,hs_patch_stride}_ir3() -> 1@32  pure
load_vs_{primitive,vertex}_stride_ir3() -> 1@32  pure
load_tess_{factor,param}_base_ir3() -> 2@32  pure
load_primitive_location_ir3() -> 1@32  driver_location pure
load_size_ir3() -> 1  pure
"""
