"""The first and cheapest stage: whether a file's bytes hold anything that a rule could be about."""

_ANYWHERE = (
    b"multiprocessing",
    b"ProcessPool",
    b"process_map",
    b"num_workers",
    b"notebook_launcher",
    b"torch_xla",
    b"xmp.spawn",
    b"_TPU_",
    b"env-setup.py",
    b"cloud-tpu-client",
    b"xm.xrt_world_size",
    b"xm.get_ordinal",
    b"sys.stdout",
    b"sys.stderr",
    b"distributed.launch",
    b"local_rank",
    b"--local-rank",
)
_IN_NOTEBOOKS = (b"parse_args", b"parse_intermixed_args", b"lightning")


def may_matter(data: bytes, *, is_notebook: bool) -> bool:
    return any(word in data for word in (_ANYWHERE + _IN_NOTEBOOKS if is_notebook else _ANYWHERE))
