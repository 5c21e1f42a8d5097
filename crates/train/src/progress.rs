//! Progress bars on a terminal; elsewhere, a line for each finished stage.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use causalrep_datasets::FetchProgress;
use causalrep_engine::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::activity::Activity;
use crate::commands::tell;
use crate::tables::printable;

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    bar.with_style(
        ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("━╸ "),
    )
}

pub(crate) fn stage_bars() -> impl Fn(Progress) + Send + Sync + 'static {
    let bars = StageBars::new();
    move |progress| bars.show(progress)
}

struct StageBars {
    display: MultiProgress,
    bars: Mutex<HashMap<String, ProgressBar>>,
    /// Both say what is going on that has no steps to count: on a terminal, and elsewhere.
    spinner: ProgressBar,
    activity: Option<Activity>,
}

impl StageBars {
    fn new() -> Self {
        let display = MultiProgress::new();
        let spinner = styled(ProgressBar::new_spinner(), "{prefix:>15} {spinner:.cyan} {msg}")
            .with_finish(ProgressFinish::AndClear);
        let activity = display.is_hidden().then(Activity::start);
        Self { spinner: display.add(spinner), display, bars: Mutex::default(), activity }
    }

    fn announce(&self, work: &str) {
        match &self.activity {
            Some(activity) => activity.begin(work.to_owned()),
            None => {
                self.spinner.set_message(work.to_owned());
                self.spinner.enable_steady_tick(Duration::from_millis(150));
            }
        }
    }

    fn show(&self, progress: Progress) {
        let Progress { step, steps, kept_step, .. } = progress;
        let stage = &*printable(progress.stage);
        if !progress.is_counted() {
            return self.announce(stage);
        }
        let mut bars = self.bars.lock().unwrap_or_else(PoisonError::into_inner);
        let bar = bars.entry(stage.to_owned()).or_insert_with(|| {
            let bar =
                styled(ProgressBar::new(steps as u64), "{prefix:>15} {bar:30.cyan} {pos:>5}/{len:<5} {msg}");
            self.display.insert_before(
                &self.spinner,
                bar.with_prefix(stage.to_owned()).with_finish(ProgressFinish::Abandon),
            )
        });
        bar.set_length(steps as u64);
        bar.set_position(step as u64);
        match &self.activity {
            Some(activity) if kept_step.is_some() => activity.turn(format!("still at work after {stage}")),
            Some(activity) => activity.set(format!("{stage}: {step} of {steps}")),
            None if !self.spinner.message().is_empty() => self.spinner.set_message(""),
            None => {}
        }
        let Some(kept_step) = kept_step else { return };
        let seconds = bar.elapsed().as_secs_f64();
        if self.display.is_hidden() {
            tell(&format!("{stage}: {step} steps in {seconds:.1} s, kept step {kept_step}"));
        }
        bar.set_length(step as u64);
        bar.finish_with_message(format!("{seconds:.1} s, kept step {kept_step}"));
    }
}

pub(crate) struct DownloadBar(ProgressBar);

impl DownloadBar {
    pub fn new() -> Self {
        Self(styled(ProgressBar::no_length(), "{msg:28} {bar:30.cyan} {bytes}/{total_bytes}"))
    }

    pub fn show(&self, progress: FetchProgress) {
        self.0.set_length(progress.total.unwrap_or(progress.received));
        self.0.set_position(progress.received);
        self.0.set_message(progress.name.to_owned());
    }
}
