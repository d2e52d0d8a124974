"""A program that runs Slang's compiler library once. `slang` starts it, since Slang may crash.

Its arguments are the library, the language, the source's path, the entry point, its stage, and
then flags as for `slangc`. The
source comes on standard input and SPIR-V goes to standard output; a failure exits 1.
"""

from __future__ import annotations

import ctypes
import os
import sys

_LANGUAGES = {"slang": 1, "hlsl": 2}  # SlangSourceLanguage


def main() -> int:
    library, language, path, entry, stage, *flags = sys.argv[1:]
    slang = ctypes.CDLL(library)
    for name in ("spCreateSession", "spCreateCompileRequest", "spGetCompileRequestCode"):
        getattr(slang, name).restype = ctypes.c_void_p
    slang.spGetDiagnosticOutput.restype = ctypes.c_char_p
    session = ctypes.c_void_p(slang.spCreateSession(None))
    request = ctypes.c_void_p(slang.spCreateCompileRequest(session))
    words = (ctypes.c_char_p * len(flags))(*map(os.fsencode, flags))
    failed = slang.spProcessCommandLineArguments(request, words, len(flags))
    if not failed:
        unit = slang.spAddTranslationUnit(request, _LANGUAGES[language], None)
        source = sys.stdin.buffer.read()
        slang.spAddTranslationUnitSourceString(request, unit, os.fsencode(path), source)
        slang.spAddEntryPoint(request, unit, entry.encode(), int(stage))
        failed = slang.spCompile(request)
    if failed:
        sys.stderr.buffer.write(slang.spGetDiagnosticOutput(request) or b"")
        return 1
    size = ctypes.c_size_t()
    code = slang.spGetCompileRequestCode(request, ctypes.byref(size))
    sys.stdout.buffer.write(ctypes.string_at(code, size.value))
    return 0


if __name__ == "__main__":
    sys.exit(main())
