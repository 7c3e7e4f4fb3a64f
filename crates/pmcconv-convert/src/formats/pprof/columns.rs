//! pprof's sample types, and the values that a sample has for them.

use super::proto;
use super::tables::StringTable;
use pmcconv_model::{Event, Profile, Row, View, Weight};

/// What an event's sample types are called.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct TypeNames {
    /// The name of the type that counts its samples.
    pub count: String,
    pub weight_unit: String,
}

impl TypeNames {
    /// Returns the name of the type that weighs its samples.
    pub fn weight(&self) -> String {
        format!("{}_{}", self.count, self.weight_unit)
    }
}

/// The values of a sample: a count for each event, and then perhaps a weight for each event.
pub(super) struct ValueColumns<'a> {
    pub view: &'a View,
    events: Vec<&'a Event>,
    /// This has an entry for each event.
    pub names: Vec<TypeNames>,
    /// What the columns of weights hold.
    pub weight: Weight,
    has_weights: bool,
}

impl<'a> ValueColumns<'a> {
    pub fn new(profile: &'a Profile, view: &'a View) -> Self {
        let events: Vec<_> = view.events.iter().map(|id| &profile.events[id.index()]).collect();
        // The counts are always there, so the weights are free to hold the numbers of events.
        let has_periods = events.iter().all(|event| event.period.is_some() || event.samples == 0);
        let weight = if view.weight == Weight::Samples && has_periods { Weight::Events } else { view.weight };
        let has_weights = weight != Weight::Samples || events.iter().any(|event| event.is_sized);
        let names_of =
            |event: &&Event| TypeNames { count: event.name.clone(), weight_unit: weight.unit(event).into() };
        let names = events.iter().map(names_of).collect();
        Self { view, events, names, weight, has_weights }
    }

    pub fn values(&self, row: &Row) -> impl Iterator<Item = u64> {
        let event_count = self.events.len();
        let own_column = self.view.events.iter().position(|&event| event == row.event).unwrap_or(0);
        let columns_of =
            move |value| (0..event_count).map(move |column| if column == own_column { value } else { 0 });
        let weights = self.has_weights.then(|| columns_of(row.amount.weight));
        columns_of(row.amount.samples).chain(weights.into_iter().flatten())
    }

    /// Returns a message that names the columns and gives the events' periods.
    pub fn describe(&self, strings: &mut StringTable) -> proto::Profile {
        let mut message = proto::Profile::default();
        let count = strings.index("count");
        for (event, names) in self.events.iter().zip(&self.names) {
            message.sample_type.push(proto::ValueType { r#type: strings.index(&names.count), unit: count });
            if let Some(period) = event.period {
                message.comment.push(strings.index(&format!("{}: period {period}", names.count)));
            }
        }
        if self.has_weights {
            for names in &self.names {
                let r#type = strings.index(&names.weight());
                let unit = strings.index(&names.weight_unit);
                message.sample_type.push(proto::ValueType { r#type, unit });
            }
        }
        if let Some(first) = self.events.first() {
            let opens_on_weight = self.view.weight != Weight::Samples || first.is_sized;
            let default_column = if opens_on_weight { self.events.len() } else { 0 };
            message.default_sample_type = message.sample_type[default_column].r#type;
            message.period_type = Some(message.sample_type[0]);
            message.period = first.period.unwrap_or(0);
        }
        message
    }
}
