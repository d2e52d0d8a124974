"""The text of a program's files, under the names that positions give them."""

from __future__ import annotations

from asbru.driver.includes import dependencies
from asbru.driver.inputs import Input, is_spirv
from asbru.driver.options import Options
from asbru.driver.read import read_shaders
from asbru.nir import walk
from asbru.source.files import decode_text


def source_lines(source: Input, options: Options) -> dict[str, list[str]]:
    """Only what the input holds or includes: naming a file in SPIR-V cannot make us show it."""
    files = [(path, data) for path, data in dependencies(source, options) if data is not None]
    texts = {path: decode_text(data) for path, data in files if not is_spirv(path, data)}
    if len(texts) < len(files):
        texts |= _embedded_texts(source, options)
    return {path: text.removesuffix("\n").split("\n") for path, text in texts.items()}


def _embedded_texts(source: Input, options: Options) -> dict[str, str]:
    return {
        instr.position.file.name: instr.position.file.text
        for shader in read_shaders(source, options)
        for instr in walk.instructions(shader)
        if instr.position.file.text
    }
