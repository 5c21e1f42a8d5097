//! A check that reading has left the rows different from one another, whatever might have made them alike.

use std::collections::HashMap;

use super::Form;
use crate::rows::Inputs;
use crate::rows::identities::hash;

const SAMPLE: usize = 256;
/// Fewer rows may be alike by chance.
const LEAST_ROWS: usize = 20;

/// A note, if most of the training rows have the same `inputs`.
pub(crate) fn note(inputs: &Inputs, form: Form) -> Option<String> {
    let count = Some(inputs.rows().min(SAMPLE)).filter(|&count| count >= LEAST_ROWS)?;
    let mut copies: HashMap<u64, usize> = HashMap::new();
    for place in 0..count {
        *copies
            .entry(hash(bytemuck::cast_slice::<f32, u8>(&inputs.batch(&[place * inputs.rows() / count]))))
            .or_default() += 1;
    }
    let most = copies.into_values().max()?;
    let (rows, advice) = match form {
        Form::Images(_) => ("images", "Check that what they show survives being shrunk and made opaque"),
        Form::Text => ("texts", "Check `data.text`, and that they have words in common"),
        // A few categories give few kinds of row.
        Form::Table if most < count => return None,
        _ => ("rows", "Check that the inputs are the ones that you meant"),
    };
    let share = if most == count { "All".into() } else { format!("About {}% of", 100 * most / count) };
    (2 * most > count).then(|| format!("{share} the training {rows} are identical after reading, so no model can tell them apart. {advice}."))
}
