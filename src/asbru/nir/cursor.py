"""The builder's insertion point, and the building of ifs, loops and phis around it."""

from __future__ import annotations

from collections.abc import Callable

from asbru.nir.ir import Block, Function, If, Instr, Loop, Node, Phi, Shader
from asbru.nir.op import JUMP, Op
from asbru.nir.structure import blocks, last_block
from asbru.source.diagnostics import NOWHERE, Position


class Scope:
    """Closes an `if` or a loop at the end of a `with` statement."""

    __slots__ = ("_close",)

    def __init__(self, close: Callable[[], object]) -> None:
        self._close = close

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._close()


class _Frame:
    """An open `if` or loop, and the place to go on from once it is closed."""

    __slots__ = ("after", "before", "body", "node", "remaining")

    def __init__(
        self, node: Node, body: list[Node], before: Block, after: Block, remaining: int
    ) -> None:
        self.node = node
        self.body = body
        self.before = before
        self.after = after
        self.remaining = remaining


class Cursor:
    """Builds in `block`, which is in the list `body`.

    `position`, `mediump` and `exact` are stamped on what is built.
    """

    def __init__(self, shader: Shader, function: Function | None = None) -> None:
        self.shader = shader
        self.function = function or shader.main
        self.position: Position = NOWHERE
        self.mediump = False
        self.exact = False
        self.body = self.function.body
        self.block = last_block(self.body)
        self._remaining = 0  # Instructions of the block that come after the cursor.
        self._phis_may_follow = False
        self._frames: list[_Frame] = []
        self._closed: _Frame | None = None

    def place(self, body: list[Node], block: Block, offset: int) -> None:
        """Moves the cursor in front of `block.instrs[offset]`."""
        self.body, self.block = body, block
        self._remaining = len(block.instrs) - offset
        self._phis_may_follow = True

    def has_jumped(self) -> bool:
        """Whether a jump comes just before the cursor, so that what is built is dropped."""
        instrs = self.block.instrs
        return len(instrs) > 0 and not self._remaining and instrs[-1].op.kind == JUMP

    def insert(self, instr: Instr) -> Instr:
        """Stamps an instruction and puts it at the cursor."""
        instr.position = self.position
        instr.mediump = instr.mediump or self.mediump
        instr.exact = instr.exact or self.exact
        instrs = self.block.instrs
        if self._remaining:
            instrs.insert(len(instrs) - self._remaining, instr)
        elif not self.has_jumped():
            instrs.append(instr)
        return instr

    def jump(self, op: Op) -> None:
        """`op` is `ops.break_`, `ops.continue_` or `ops.return_`."""
        self.insert(Instr(op, [], 0, 0))

    def push_if(self, condition: Instr) -> If:
        node = If(condition, self.position)
        self._open(node, node.then_body)
        return node

    def push_else(self) -> None:
        node = self._frames[-1].node
        assert isinstance(node, If), "the innermost open construct is a loop"
        self._enter(node.else_body)

    def pop_if(self) -> None:
        assert isinstance(self._frames[-1].node, If), "the innermost open construct is a loop"
        self._close()

    def push_loop(self) -> Loop:
        node = Loop(self.position)
        self._open(node, node.body)
        return node

    def pop_loop(self) -> None:
        assert isinstance(self._frames[-1].node, Loop), "the innermost open construct is an if"
        self._close()

    def if_(self, condition: Instr) -> Scope:
        self.push_if(condition)
        return Scope(self.pop_if)

    def else_(self) -> Scope:
        """Comes straight after the `with` statement of `if_`."""
        assert self._closed is not None, "no if has been closed"
        self._frames.append(self._closed)
        self.push_else()
        return Scope(self.pop_if)

    def loop(self) -> Scope:
        self.push_loop()
        return Scope(self.pop_loop)

    def if_phi(self, then_value: Instr, else_value: Instr) -> Instr:
        """Merges a value from each side of the `if` that was closed last."""
        frame = self._closed
        assert frame is not None and isinstance(frame.node, If), "no if has been closed"
        phi = self._new_phi(frame.after, then_value)
        _add_edge(phi, last_block(frame.node.then_body), then_value)
        _add_edge(phi, last_block(frame.node.else_body), else_value)
        return phi

    def loop_phi(self, initial: Instr) -> Phi:
        """A value of the innermost open loop; `initial` must be built before the loop."""
        for frame in reversed(self._frames):
            if isinstance(frame.node, Loop):
                header = frame.node.body[0]
                assert isinstance(header, Block)
                phi = self._new_phi(header, initial)
                _add_edge(phi, frame.before, initial)
                return phi
        raise AssertionError("no loop is open")

    def carry(self, phi: Phi, value: Instr) -> None:
        """Gives a `loop_phi` its next value. Call it last in the loop, and before a `continue`."""
        _add_edge(phi, self.block, value)

    def _new_phi(self, block: Block, like: Instr) -> Phi:
        phi = Phi(like.components, like.bits)
        phi.position, phi.mediump, phi.exact = self.position, self.mediump, self.exact
        count = 0
        while count < len(block.instrs) and isinstance(block.instrs[count], Phi):
            count += 1
        block.instrs.insert(count, phi)
        return phi

    def _open(self, node: Node, inner: list[Node]) -> None:
        before = after = self.block
        if not self.has_jumped():
            after = self._split(node)
        self._frames.append(_Frame(node, self.body, before, after, self._remaining))
        self._enter(inner)

    def _split(self, node: Node) -> Block:
        before, after = self.block, Block()
        if self._remaining:
            after.instrs = before.instrs[-self._remaining :]
            del before.instrs[-self._remaining :]
        if self._phis_may_follow:
            for block in blocks(self.function.body):
                for phi in block.instrs:
                    if not isinstance(phi, Phi):
                        break
                    phi.preds = [after if pred is before else pred for pred in phi.preds]
        place = len(self.body) if self.body[-1] is before else self.body.index(before) + 1
        self.body[place:place] = [node, after]
        return after

    def _enter(self, body: list[Node]) -> None:
        self.body, self.block, self._remaining = body, last_block(body), 0

    def _close(self) -> None:
        frame = self._closed = self._frames.pop()
        self.body, self.block, self._remaining = frame.body, frame.after, frame.remaining


def _add_edge(phi: Phi, pred: Block, value: Instr) -> None:
    if pred.jump() is None:
        phi.preds.append(pred)
        phi.srcs.append(value)
