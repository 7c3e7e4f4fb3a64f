//! The kind of marker that shows a profile's marks.

use fxprof_processed_profile::{
    self as fx, CategoryHandle, MarkerFieldFlags, MarkerFieldFormat, StaticSchemaMarker,
    StaticSchemaMarkerField, StringHandle,
};

/// A marker with a name and one line of text.
pub(super) struct TextMarker {
    pub name: StringHandle,
    pub text: StringHandle,
}

impl StaticSchemaMarker for TextMarker {
    const UNIQUE_MARKER_TYPE_NAME: &'static str = "Text";
    const CHART_LABEL: Option<&'static str> = Some("{marker.data.text}");
    const TABLE_LABEL: Option<&'static str> = Some("{marker.name} - {marker.data.text}");
    const FIELDS: &'static [StaticSchemaMarkerField] = &[StaticSchemaMarkerField {
        key: "text",
        label: "Details",
        format: MarkerFieldFormat::String,
        flags: MarkerFieldFlags::SEARCHABLE,
    }];

    fn name(&self, _: &mut fx::Profile) -> StringHandle {
        self.name
    }

    fn category(&self, _: &mut fx::Profile) -> CategoryHandle {
        CategoryHandle::OTHER
    }

    fn string_field_value(&self, _: u32) -> StringHandle {
        self.text
    }

    /// This is never called, since the marker has no field that is a number.
    fn number_field_value(&self, _: u32) -> f64 {
        0.0
    }
}
