"""A device that computes on the CPU but keeps an accelerator's rules, so that a stray tensor fails here too.

As on CUDA, an operator can't mix devices, and numpy can't read it. As on MPS, it has no float64.
Importing this registers the device for the rest of the process.
"""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import backend_registration
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

NAME = "simulated"
aten = torch.ops.aten
COPIES = (aten.copy_, aten._to_copy)
INDEXING = (aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_)
WITH_HOST_LENGTHS = (aten._pack_padded_sequence,)


class Backend(backend_registration._DummyBackendModule):
    """Its random numbers are the CPU's."""

    def manual_seed(self, seed):
        torch.default_generator.manual_seed(seed)

    def get_rng_state(self, device=None):
        return torch.get_rng_state()

    def set_rng_state(self, state, device=None):
        torch.set_rng_state(state)

    def get_amp_supported_dtype(self):
        return [torch.bfloat16, torch.float16]


backend_registration._setup_privateuseone_for_python_backend(NAME, Backend())
DEVICE = torch.device(NAME, 0)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        if values.dtype == torch.float64:
            raise TypeError("This device has no float64.")
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset(), "dtype": values.dtype}
        tensor = cls._make_wrapper_subclass(cls, values.shape, device=DEVICE, **layout)
        tensor.host = values
        return tensor

    def __repr__(self):
        return f"OnDevice({self.host})"

    def __deepcopy__(self, memo):
        copy = self.detach().clone()
        copy = torch.nn.Parameter(copy, self.requires_grad) if isinstance(self, torch.nn.Parameter) else copy
        return memo.setdefault(id(self), copy)

    def tolist(self):
        return self.host.tolist()

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return run(operator, args, kwargs or {})


def lstm_cell(input_gates, hidden_gates, c, input_bias, hidden_bias):
    """The kernel that torch expects of every device but the CPU."""
    i, f, g, o = (input_gates + hidden_gates + input_bias + hidden_bias).chunk(4, dim=1)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    return o.sigmoid() * c.tanh(), c, c.detach()


kernels = torch.library.Library("aten", "IMPL")
kernels.impl("_thnn_fused_lstm_cell", lstm_cell, "AutogradPrivateUse1")


def run(operator, args, kwargs):
    tensors = [value for value in tree_leaves((args, kwargs)) if isinstance(value, torch.Tensor)]
    is_on_device = any(isinstance(tensor, OnDevice) for tensor in tensors)
    ends_on_device = is_on_device if kwargs.get("device") is None else kwargs["device"].type == NAME
    if not is_on_device and not ends_on_device:
        return operator(*args, **kwargs)
    check_devices(operator.overloadpacket, args, tensors)
    host_args, host_kwargs = tree_map(on_host, (args, kwargs))
    result = operator(*host_args, **host_kwargs)
    if not ends_on_device or (operator.overloadpacket is aten.copy_ and not isinstance(args[0], OnDevice)):
        return result
    if operator.overloadpacket in WITH_HOST_LENGTHS:
        return OnDevice(result[0]), result[1]
    result = tree_map(lambda value: OnDevice(value) if isinstance(value, torch.Tensor) else value, result)
    return return_and_correct_aliasing(operator, args, kwargs, result) if is_on_device else result


def check_devices(operator, args, tensors):
    """Single numbers may stay on the CPU, and so may the indices of a tensor that isn't there."""
    if operator in COPIES or operator in WITH_HOST_LENGTHS:
        return
    if operator in INDEXING and isinstance(args[0], OnDevice):
        tensors = args[2:3]
    if any(not isinstance(tensor, OnDevice) and tensor.ndim for tensor in tensors):
        raise RuntimeError(f"{operator} got tensors on two devices.")


def on_host(value):
    if isinstance(value, torch.device):
        return torch.device("cpu")
    return value.host if isinstance(value, OnDevice) else value


class Operators(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        return run(operator, args, kwargs or {})


class FromPython(TorchFunctionMode):
    """Tensors made from Python's numbers don't pass through the dispatcher."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function in (torch.tensor, torch.as_tensor) and (device := kwargs.pop("device", None)):
            return function(*args, **kwargs).to(device)
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__) and isinstance(args[0], OnDevice):
            index = args[1] if isinstance(args[1], tuple) else (args[1],)
            index = tuple(torch.as_tensor(part) if hasattr(part, "__len__") else part for part in index)
            values = [torch.as_tensor(value, dtype=args[0].dtype) for value in args[2:]]
            args = (args[0], index, *(value if value.ndim else value.to(DEVICE) for value in values))
        return function(*args, **kwargs)


@contextmanager
def simulated():
    with FromPython(), Operators(), torch.autograd.set_multithreading_enabled(False):
        yield
