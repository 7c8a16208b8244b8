//! The units of ECMA-402 that ICU4X has names for: area, duration, length, mass and volume.

use icu::{
    experimental::{
        dimension::provider::units::{categorized_display_names::*, display_names::UnitsDisplayNames},
        provider::Baked,
    },
    locale::Locale,
};
use icu_provider::{DataPayload, marker::ErasedMarker};

use crate::intl::values::{
    coverage,
    data::load_ranked,
    options::{Options, unsupported},
};

pub type Names = DataPayload<ErasedMarker<UnitsDisplayNames<'static>>>;

pub fn names(locale: &Locale, options: &mut Options) -> Result<Names, String> {
    let unit = options.text("unit").unwrap_or_default();
    options.report("unit", unit.as_str());
    let width = options.choice("unitDisplay", &["short", "long", "narrow"])?;
    let key = format!("{width}-{unit}");
    // ICU4X splits each kind of unit into three tables, by how usual the unit is in the locale. Each table
    // falls back by itself, so the right name is the one from the closest locale.
    macro_rules! closest {
        ($($table:ty),+) => {
            [$(load_ranked::<$table>(&Baked, locale, &key).map(|(names, rank)| (names.cast(), rank))),+]
                .into_iter()
                .flatten()
                .max_by_key(|(_, rank)| *rank)
        };
    }
    let names = match unit.as_str() {
        "acre" | "hectare" => closest!(UnitsNamesAreaCoreV1, UnitsNamesAreaExtendedV1, UnitsNamesAreaOutlierV1),
        "nanosecond" | "microsecond" | "millisecond" | "second" | "minute" | "hour" | "day" | "week" | "month"
        | "year" => {
            closest!(UnitsNamesDurationCoreV1, UnitsNamesDurationExtendedV1, UnitsNamesDurationOutlierV1)
        }
        "millimeter" | "centimeter" | "meter" | "kilometer" | "inch" | "foot" | "yard" | "mile" => {
            closest!(UnitsNamesLengthCoreV1, UnitsNamesLengthExtendedV1, UnitsNamesLengthOutlierV1)
        }
        "gram" | "kilogram" | "ounce" | "pound" | "stone" => {
            closest!(UnitsNamesMassCoreV1, UnitsNamesMassExtendedV1, UnitsNamesMassOutlierV1)
        }
        "milliliter" | "liter" | "fluid-ounce" | "gallon" => {
            closest!(UnitsNamesVolumeCoreV1, UnitsNamesVolumeExtendedV1, UnitsNamesVolumeOutlierV1)
        }
        _ => None,
    };
    let (names, _) = names.ok_or_else(|| unsupported("unit", &unit))?;
    coverage::require(locale, &format!("unit {width} {unit}"))?;
    Ok(names)
}
