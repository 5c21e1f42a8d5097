//! Which adapter to take.

use std::fmt;

/// In the order in which they are preferred.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AdapterKind {
    /// A card of its own.
    Discrete,
    /// Beside the processor.
    Integrated,
    /// Of a virtual machine.
    Virtual,
    /// The driver does not say.
    Unknown,
    /// The processor itself.
    Software,
}

/// A device that wgpu can use.
#[derive(Debug, Clone)]
pub struct Adapter {
    /// As its driver has it.
    pub name: String,
    /// Vulkan, Metal and so on.
    pub api: String,
    /// What it is.
    pub kind: AdapterKind,
    /// Whether `CUDA_VISIBLE_DEVICES` is about it.
    pub is_nvidia: bool,
    /// Its PCI address, by which Slurm numbers the cards.
    pub bus: String,
}

impl Adapter {
    /// Whether it is surely no software renderer.
    pub fn is_hardware(&self) -> bool {
        self.kind <= AdapterKind::Integrated
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            AdapterKind::Discrete => "discrete GPU",
            AdapterKind::Integrated => "integrated GPU",
            AdapterKind::Software => "software renderer",
            AdapterKind::Virtual | AdapterKind::Unknown => "perhaps a software renderer",
        };
        write!(f, "{}, {}, {kind}", self.name, self.api)
    }
}

/// What the user has asked for.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    /// An adapter's number, part of its name, or [`Self::HARDWARE`].
    pub wanted: Option<String>,
    /// The value of `CUDA_VISIBLE_DEVICES`, which graphics drivers ignore.
    pub visible: Option<String>,
}

impl Choice {
    /// Stands for the best real GPU.
    pub const HARDWARE: &str = "hardware";

    /// The place of the adapter to take, or why there is none. A number or a name outranks `visible`.
    pub fn among(&self, adapters: &[Adapter]) -> Result<usize, String> {
        let wanted = self.wanted.as_ref().map(|wanted| wanted.trim().to_lowercase());
        let all = 0..adapters.len();
        let allowed: Vec<usize> = match wanted.as_deref() {
            None => self.shown(adapters)?,
            Some(Self::HARDWARE) => {
                self.shown(adapters)?.into_iter().filter(|&place| adapters[place].is_hardware()).collect()
            }
            Some(wanted) => match wanted.parse() {
                Ok(number) if all.contains(&number) => vec![number],
                // A small number is a mistaken place, though many names hold it.
                Ok(..100) => Vec::new(),
                _ => all.filter(|&place| adapters[place].name.to_lowercase().contains(wanted)).collect(),
            },
        };
        allowed.into_iter().min_by_key(|&place| adapters[place].kind).ok_or_else(|| {
            let listed: Vec<String> =
                adapters.iter().enumerate().map(|(place, adapter)| format!("{place}: {adapter}")).collect();
            match (&self.wanted, listed.join("; ")) {
                _ if adapters.is_empty() => "no driver offers one".into(),
                (Some(wanted), listed) => {
                    format!("none of those that may be used is `{wanted}`; there are {listed}")
                }
                (None, listed) => format!("CUDA_VISIBLE_DEVICES hides all of {listed}"),
            }
        })
    }

    /// All but the NVIDIA cards that `visible` hides.
    fn shown(&self, adapters: &[Adapter]) -> Result<Vec<usize>, String> {
        let (mut cards, others): (Vec<usize>, Vec<usize>) =
            (0..adapters.len()).partition(|&place| adapters[place].is_nvidia);
        cards.sort_by_key(|&place| &adapters[place].bus);
        if let Some(visible) = &self.visible {
            let names: Vec<&str> = visible
                .split(',')
                .map(str::trim)
                .take_while(|name| !["", "-1", "NoDevFiles"].contains(name))
                .collect();
            // With as many cards as names, a control group has hidden the rest already.
            if names.len() < cards.len() {
                let numbers: Result<Vec<usize>, _> = names.iter().map(|name| name.parse()).collect();
                let unknown = "CUDA_VISIBLE_DEVICES names cards by ids that graphics drivers do not show; choose one with `--adapter`";
                cards = numbers
                    .map_err(|_| unknown)?
                    .iter()
                    .filter_map(|&number| cards.get(number).copied())
                    .collect();
            }
        }
        Ok([cards, others].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn machine() -> Vec<Adapter> {
        let adapters = [
            ("llvmpipe", AdapterKind::Software, ""),
            ("NVIDIA RTX 4090", AdapterKind::Discrete, "0000:81:00.0"),
            ("NVIDIA A100", AdapterKind::Discrete, "0000:01:00.0"),
        ];
        let adapter = |(name, kind, bus): (&str, _, &str)| Adapter {
            name: name.into(),
            api: "vulkan".into(),
            kind,
            is_nvidia: !bus.is_empty(),
            bus: bus.into(),
        };
        adapters.map(adapter).into()
    }

    fn choose(wanted: Option<&str>, visible: Option<&str>, adapters: &[Adapter]) -> Result<usize, String> {
        Choice { wanted: wanted.map(String::from), visible: visible.map(String::from) }.among(adapters)
    }

    #[test]
    fn a_number_or_a_name_picks_an_adapter() {
        let found = ["0", "a100", "4090", "Hardware"].map(|wanted| choose(Some(wanted), None, &machine()));
        assert_eq!(found, [Ok(0), Ok(2), Ok(1), Ok(2)]);
        for wanted in ["4", "radeon"] {
            assert!(choose(Some(wanted), None, &machine()).unwrap_err().contains("2: NVIDIA A100"));
        }
    }

    #[test]
    fn cards_are_counted_along_the_bus_and_a_job_with_none_fails() {
        let hardware = Some(Choice::HARDWARE);
        assert_eq!(["0", "1"].map(|visible| choose(hardware, Some(visible), &machine())), [Ok(2), Ok(1)]);
        assert_eq!(
            ["3", "GPU-8f"].map(|visible| choose(hardware, Some(visible), &machine()[..2])),
            [Ok(1), Ok(1)]
        );
        assert_eq!(choose(None, Some(""), &machine()), Ok(0));
        for visible in ["", "-1", "5", "GPU-8f"] {
            assert!(choose(hardware, Some(visible), &machine()).is_err(), "{visible}");
        }
    }
}
