//! The keys of a sweep's file, and the range of each.

use std::path::PathBuf;

use toml::Table;

use crate::config::check::{Checked, require, within};
use crate::config::{OneOrMore, choices, closest, section};
use crate::summary::{Axis, Figure};

section! {
    /// A sweep's file. [`Written`](super::axes::Written) reads the three tables, with their lines.
    SweepFile {
        /// The version of this format.
        format: u32 = crate::format::SWEEP_CONFIG,
        /// The heading of the page.
        title: Option<String> = None,
        /// The config to vary.
        config: Option<PathBuf> = None,
        /// How many seeds.
        seeds: u64 = 3,
        /// The first of them.
        first_seed: u64 = 0,
        /// The figures to report.
        show: OneOrMore<String> = OneOrMore(Vec::new()),
        /// Keys for every run.
        #[schemars(skip)]
        set: Table = Table::new(),
        /// Named sets of keys.
        #[schemars(skip)]
        cases: Table = Table::new(),
        /// Keys with a list of values.
        #[schemars(skip)]
        grid: Table = Table::new(),
        /// The choice of settings.
        select: Select = Select::default(),
        /// The resources of a task.
        slurm: Slurm = Slurm::default(),
    }
}

section! {
    /// `[select]`
    Select {
        /// The axes on which each method takes its best value.
        over: OneOrMore<String> = OneOrMore(Vec::new()),
        /// What is best; the default depends on the kind of run.
        by: Option<Criterion> = None,
    }
}

choices! {
    /// `select.by`: a figure on held-out training rows. No evaluation split can be named.
    Criterion {
        /// Accuracy or R², with rows weighted so that the confounder says nothing of the label.
        WeightedScore,
        /// Accuracy or R², which rewards a shortcut.
        Score,
        /// An autoencoder's negative ELBO.
        NegativeElbo,
        /// Its reconstruction error.
        Reconstruction,
    }
}

section! {
    /// `[slurm]`. A key that is left out takes the cluster's default.
    Slurm {
        /// The partition.
        partition: Option<String> = None,
        /// The account to charge.
        account: Option<String> = None,
        /// The time limit of a run, as Slurm writes it.
        time: Option<String> = None,
        /// The memory of a run, as Slurm writes it.
        memory: Option<String> = None,
        /// The cores of a run.
        cpus: usize = 1,
        /// Its GPUs.
        gpus: usize = 0,
        /// The most runs at once.
        concurrency: Option<usize> = None,
        /// The most runs in one job array: the cluster's `MaxArraySize`, or less.
        array_size: Option<usize> = None,
    }
}

impl SweepFile {
    pub(super) fn check(&self) -> Checked {
        within("first_seed", self.first_seed, 0..=1 << 62)?;
        for figure in self.show.iter() {
            Figure::parse(figure).map_or_else(|problem| require("show", false, problem), |_| Ok(()))?;
        }
        within("slurm.cpus", self.slurm.cpus, 1..=4096)?;
        within("slurm.array_size", self.slurm.array_size.unwrap_or(1), 1..=10_000)?;
        within("slurm.gpus", self.slurm.gpus, 0..=64)?;
        within("slurm.concurrency", self.slurm.concurrency.unwrap_or(1), 1..=100_000)
    }
}

impl Select {
    pub(super) fn check(&self, axes: &[Axis]) -> Result<(), String> {
        let keys = || axes.iter().map(|axis| axis.key.as_str());
        for key in self.over.iter() {
            if !keys().any(|known| known == key) {
                let hint = closest(key, keys()).map(|known| format!("did you mean `{known}`?"));
                let hint = hint.unwrap_or_else(|| "add it there".into());
                return Err(format!("`select.over` has `{key}`, which is not in the grid; {hint}"));
            }
        }
        Ok(())
    }
}
