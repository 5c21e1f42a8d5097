"""Write `.npy` files with no NumPy."""


def header(dtype: str, shape: list[int]) -> bytes:
    """What comes before the values, in C order."""
    text = f"{{'descr': '{dtype}', 'fortran_order': False, 'shape': {tuple(shape)}, }}"
    return b"\x93NUMPY\x01\x00\x76\x00" + f"{text:117}\n".encode()
