"""Frameworks that start a loader's workers, or the ranks of a training run, for their user."""

from dataclasses import replace

from spawnfix.libraries.launcher_rows.pytorch import EXITED, LOADER
from spawnfix.libraries.launchers import Handover, Launcher, Pickler, Start

_KEYWORD_LOADER = replace(
    LOADER,
    functions=(("collate_fn", None), ("worker_init_fn", None)),
    initializer=("worker_init_fn", None),
    count=("num_workers", None),
    method_argument=("multiprocessing_context", None),
)
_GEOMETRIC_LOADERS = (
    "DataLoader DataListLoader DenseDataLoader NeighborLoader LinkNeighborLoader HGTLoader NodeLoader LinkLoader "
    "RandomNodeLoader RandomNodeSampler ShaDowKHopSampler TemporalDataLoader ClusterLoader NeighborSampler ZipLoader "
    "GraphSAINTNodeSampler GraphSAINTEdgeSampler GraphSAINTRandomWalkSampler"
)
_TRAINER = Launcher(
    label="Trainer",
    names=(
        *("transformers.Trainer", "transformers.trainer.Trainer"),
        *("transformers.Seq2SeqTrainer", "transformers.trainer_seq2seq.Seq2SeqTrainer"),
        *("trl.SFTTrainer", "trl.RewardTrainer"),
    ),
    words=("num_workers",),
    symptom=LOADER.symptom,
    functions=(("data_collator", 2),),
    objects=(("train_dataset", 3), ("eval_dataset", 4)),
    options=("args", 1),
    count=("dataloader_num_workers", None),
    idle_counts=(None, 0),
    start=Start.TASK,
    tasks={
        "train": Handover(goes_with_start=True),
        "hyperparameter_search": Handover(goes_with_start=True),
        "evaluate": Handover(objects=(("eval_dataset", 0),), goes_with_start=True),
        "predict": Handover(objects=(("test_dataset", 0),), goes_with_start=True),
    },
    method_argument=("dataloader_multiprocessing_context", None),
    forks_several_on_mps=True,
    device_advice=LOADER.device_advice,
    prepares_children=True,
    loads_data=True,
    forms_group=False,
)
_FASTAI = Launcher(
    label="fastai's DataLoaders",
    words=("fastai",),
    methods=("dataloaders",),
    receivers=("DataBlock", "Datasets", "TfmdLists"),
    symptom=LOADER.symptom,
    sends_all_arguments=True,
    sends_itself=True,
    count=("num_workers", None),
    idle_counts=(0,),
    idle_on=("macos", "windows kernel"),
    start=Start.ITERATION,
    prepares_children=True,
    loads_data=True,
    forms_group=False,
)
_IGNITE = Launcher(
    label="idist.spawn",
    names=("ignite.distributed.spawn", "ignite.distributed.utils.spawn"),
    words=("ignite.",),
    symptom=EXITED,
    functions=(("fn", 1),),
    arguments=("args", 2),
    keywords=("kwargs_dict", 3),
    rank_name="local_rank",
    method="spawn",
    kernel_method="fork",
    method_argument=("start_method", None),
    forms_group=False,
)
_IGNITE_PARALLEL = replace(
    _IGNITE,
    label="idist.Parallel",
    names=("ignite.distributed.Parallel", "ignite.distributed.launcher.Parallel"),
    functions=(),
    arguments=None,
    keywords=None,
    rank_name=None,
    count=("nproc_per_node", 1),
    idle_counts=(None,),
    idle_with=((("backend", 0), None),),
    start=Start.TASK,
    tasks={
        "run": Handover(
            functions=(("func", 0),), rest=1, passes_keywords=True, rank_name="local_rank", goes_with_start=True
        )
    },
)
_IGNITE_ON_XLA = (("backend", 0), ("xla-tpu",))

ROWS: tuple[Launcher, ...] = (
    replace(
        _KEYWORD_LOADER,
        names=tuple(
            f"torch_geometric.{module}.{name}" for module in ("loader", "data") for name in _GEOMETRIC_LOADERS.split()
        ),
        # It drops a `collate_fn`.
        functions=(("worker_init_fn", None), ("transform", None)),
        objects=(("dataset", 0), ("data", None)),
    ),
    replace(
        _KEYWORD_LOADER,
        names=("monai.data.DataLoader", "monai.data.dataloader.DataLoader"),
        words=("monai.data",),
        count=("num_workers", 1),
    ),
    replace(
        _KEYWORD_LOADER,
        names=("monai.data.ThreadDataLoader", "monai.data.thread_buffer.ThreadDataLoader"),
        idle_with=((("use_thread_workers", 4), True),),
    ),
    replace(_KEYWORD_LOADER, names=("ignite.distributed.auto_dataloader",)),
    replace(
        _KEYWORD_LOADER,
        names=tuple(
            f"{package}.LightningDataModule.from_datasets"
            for package in ("lightning", "lightning.pytorch", "pytorch_lightning")
        ),
        words=("lightning",),
        functions=(),
        initializer=None,
        objects=(("train_dataset", 0), ("val_dataset", 1), ("test_dataset", 2), ("predict_dataset", 3)),
        count=("num_workers", 5),
        method_argument=None,
    ),
    _TRAINER,
    replace(
        _TRAINER,
        names=("trl.DPOTrainer", "trl.KTOTrainer", "trl.GRPOTrainer", "trl.RLOOTrainer"),
        functions=(("data_collator", None),),
        objects=(("train_dataset", None), ("eval_dataset", None)),
        options=("args", 2),
    ),
    replace(
        _TRAINER,
        names=tuple(f"sentence_transformers.{kind}Trainer" for kind in ("SentenceTransformer", "CrossEncoder")),
        functions=(("data_collator", 6),),
        objects=(("train_dataset", 2), ("eval_dataset", 3)),
        method_argument=None,
        forks_several_on_mps=False,
    ),
    Launcher(
        label="PyDataset",
        names=tuple(
            f"{package}.utils.{name}" for package in ("keras", "tensorflow.keras") for name in ("PyDataset", "Sequence")
        ),
        words=("multiprocess",),
        symptom="a hang",
        active_with=(("use_multiprocessing", 1), (True,)),
        sends_itself=True,
        count=("workers", 0),
        idle_counts=(0,),
        start=Start.ITERATION,
        loads_data=True,
        forms_group=False,
    ),
    Launcher(
        label="Keras 2's loader",
        words=("multiprocess",),
        methods=("fit", "evaluate", "predict", "fit_generator", "evaluate_generator", "predict_generator"),
        active_with=(("use_multiprocessing", None), (True,)),
        pickler=Pickler.UNSEEN,
        count=("workers", None),
        idle_counts=(0,),
        forms_group=False,
    ),
    _FASTAI,
    replace(
        _FASTAI,
        methods=("from_folder", "from_df", "from_csv", "from_lists", "from_name_func", "from_path_func", "from_dblock"),
        receivers=("ImageDataLoaders", "SegmentationDataLoaders", "DataLoaders"),
    ),
    Launcher(
        label="ultralytics",
        words=("ultralytics",),
        methods=("train", "val"),
        receivers=("YOLO", "YOLOWorld", "YOLOE", "RTDETR"),
        pickler=Pickler.NOTHING,
        count=("workers", None),
        idle_counts=(0,),
        idle_with=((("device", None), "cpu"), (("device", None), "mps")),
        idle_on=("macos",),
        forms_group=False,
    ),
    replace(_IGNITE, active_with=_IGNITE_ON_XLA, pickler=Pickler.UNSEEN, method="fork"),
    _IGNITE,
    replace(_IGNITE_PARALLEL, active_with=_IGNITE_ON_XLA, pickler=Pickler.UNSEEN, method="fork"),
    _IGNITE_PARALLEL,
    Launcher(
        label="detectron2's launch",
        names=("detectron2.engine.launch", "detectron2.engine.launch.launch"),
        words=("detectron2.engine",),
        symptom=EXITED,
        functions=(("main_func", 0),),
        arguments=("args", 5),
        count=("num_gpus_per_machine", 1),
        idle_counts=(0, 1),
        method="spawn",
        forms_group=False,
    ),
    Launcher(
        label="catalyst's engine",
        words=("catalyst.", "from catalyst"),
        methods=("train",),
        symptom=EXITED,
        active_with=(("engine", None), ("DistributedDataParallelEngine",)),
        sends_all_arguments=True,
        sends_itself=True,
        method="spawn",
        forms_group=False,
    ),
    Launcher(
        label="sentence-transformers' pool",
        words=("_multi_process",),
        methods=("start_multi_process_pool",),
        symptom="`worker(s) died unexpectedly`",
        sends_itself=True,
        method="spawn",
        is_daemonic=True,
        forms_group=False,
    ),
    *(
        Launcher(
            label=label,
            words=("num_workers",),
            pickler=Pickler.UNSEEN,
            known_by_count=True,
            endings=endings,
            count=(keyword, None),
            idle_counts=(None, 0),
            forms_group=False,
        )
        for label, keyword, endings in (
            ("a trainer's DataLoader", "dataloader_num_workers", ()),
            ("a library's DataLoader", "num_workers", ("Loader", "Loaders", "loader", "loaders")),
        )
    ),
)
