"""Simplifies texture operations."""

from __future__ import annotations

from asbru.nir.ir import Tex
from asbru.nir.op import TEXTURE_OPS
from asbru.nir.values import is_vec
from asbru.passes.editing import is_constant


def drop_idle_sources(tex: Tex) -> None:
    """Drops a bias or an offset of zero, which would rule out the cheaper instructions."""
    for role in ("bias", "offset"):
        source = tex.source(role)
        if source is None or (role == "bias" and "min_lod" in tex.roles):
            continue
        if all(is_constant(part, 0) for part in (source.srcs if is_vec(source) else [source])):
            del tex.srcs[tex.roles.index(role)]
            tex.roles = [other for other in tex.roles if other != role]
            if role == "bias" and tex.op is TEXTURE_OPS["txb"]:
                tex.op = TEXTURE_OPS["tex"]
