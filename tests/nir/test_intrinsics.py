import json

from nir_samples import shader_using

from asbru import nir, workbench
from asbru.nir.intrinsics import INTRINSIC_OPS


def test_the_table_is_mesas(shared):
    listed = json.loads((shared / "reference/intrinsics.json").read_text())
    assert sorted(INTRINSIC_OPS) == sorted(entry["name"] for entry in listed)
    for entry in listed:
        op = INTRINSIC_OPS[entry["name"]]
        indices = [name.replace("wrmask", "write_mask") for name in entry["indices"]]
        if op.name in ("load_output", "load_interpolated_input"):
            indices.insert(2, "dest_type")  # As later releases of Mesa have it.
        if op.name in ("load_shared", "store_shared"):
            indices.insert(1, "access")  # Shared variables can be volatile too.
        assert op.indices == indices, op
        assert op.src_components == entry["src_components"], op
        assert op.has_dest == entry["has_dest"], op
        assert op.dest_components == entry["dest_components"] or not op.has_dest, op
        assert op.dest_bit_sizes == entry["dest_bit_sizes"], op
        assert op.can_eliminate == ("can_eliminate" in entry["flags"]), op
        assert op.can_reorder == ("can_reorder" in entry["flags"]), op
        assert (op.category, op.reason.lower()) == (entry["class"], entry.get("reason", "")), op


def test_each_builds_prints_parses_and_validates():
    for op in INTRINSIC_OPS.values():
        text = nir.format(shader_using(op))
        assert f"@{op.name} (" in text
        assert nir.format(nir.parse(text)) == text


def names_after(passes, text):
    shader = nir.parse(text)
    workbench.run_passes(shader, passes)
    return [instr.op.name for instr in nir.instructions(shader)]


def test_flags_decide_what_dead_code_removal_takes():
    names = names_after(
        ["dce"],
        """
        32 %0 = load_ray_flags
        32 %1 = mbcnt_amd 0
        32 %2 = load_tlb_color_v3d 0
        """,
    )
    assert names == ["load_const", "load_tlb_color_v3d"]


def test_flags_decide_what_is_merged():
    names = names_after(
        ["simplify", "dce"],
        """
        32 %0 = load_ray_flags
        32 %1 = load_ray_flags
        32 %2 = mbcnt_amd %0
        32 %3 = mbcnt_amd %1
        store_ssbo %2, 0, %3
        """,
    )
    assert (names.count("load_ray_flags"), names.count("mbcnt_amd")) == (1, 2)


def test_flags_decide_what_leaves_a_loop():
    shader = nir.parse(
        """
        loop {
            32 %0 = load_ssbo 0, 0
            32 %1 = get_ssbo_size 0
            1 %2 = ieq %0, %1
            if %2 {
                break
            }
        }
        """
    )
    workbench.run_passes(shader, ["licm"])
    text = nir.format(shader)
    assert text.index("get_ssbo_size") < text.index("loop {") < text.index("load_ssbo")
