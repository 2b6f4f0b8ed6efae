//! A series as a bar chart in SVG. It is black on white, unless a page around it has other colours.

use std::fmt::Write;

use indicatif::HumanCount;
use maud::{Markup, html};

use super::series::Series;

const WIDTH: f64 = 640.0;
const HEIGHT: f64 = 400.0;

/// The margins around the bars.
const TOP: f64 = 36.0;
const RIGHT: f64 = 20.0;
const BOTTOM: f64 = 52.0;
const LEFT: f64 = 84.0;

/// With more rows, a bar stands for several and shows their largest value.
const MAX_BARS: usize = 2048;
const TITLE_CHARACTERS: usize = 72;

/// The scale of a chart's counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Heights in proportion to the counts.
    #[default]
    Linear,
    /// Heights in proportion to their logarithms.
    Log,
}

/// A round step of 1, 2 or 5 times a power of ten that cuts `span` into at most `most` parts.
fn round_step(span: u64, most: u64) -> u64 {
    let steps = (0..19).flat_map(|power| [1, 2, 5].map(|factor| factor * 10u64.pow(power)));
    steps.into_iter().find(|&step| span.div_ceil(step) <= most).unwrap_or(u64::MAX)
}

fn power_of_ten(power: u64) -> Markup {
    html! { "10" tspan dy="-6" font-size="10" { (power) } }
}

/// The axis of the values.
struct Axis {
    scale: Scale,
    /// The values at the two ends of the axis, or their logarithms on a logarithmic scale.
    ends: [f64; 2],
    ticks: Vec<(f64, Markup)>,
    /// The power of ten in which a linear axis counts.
    power: u32,
}

impl Axis {
    fn new(scale: Scale, largest: u64) -> Self {
        if scale == Scale::Log {
            let top = u64::from(largest.saturating_sub(1).max(1).ilog10()) + 1;
            let ticks = (0..=top)
                .step_by(round_step(top, 10) as usize)
                .map(|power| (power as f64, power_of_ten(power)));
            // The bars begin below 1, so that a layer of one state shows.
            return Self {
                scale,
                ends: [-0.04 * top as f64, top as f64],
                ticks: ticks.collect(),
                power: 0,
            };
        }
        let step = round_step(largest, 6);
        let (power, steps) = (
            if step >= 100_000 { largest.ilog10() / 3 * 3 } else { 0 },
            largest.div_ceil(step).max(1),
        );
        let tick = |at: u64| {
            let value = at as f64 * step as f64;
            let label = if power == 0 {
                HumanCount(at * step).to_string()
            } else {
                (value / 10f64.powi(power as i32)).to_string()
            };
            (value, html! { (label) })
        };
        Self {
            scale,
            ends: [0.0, steps as f64 * step as f64],
            ticks: (0..=steps).map(tick).collect(),
            power,
        }
    }

    fn y(&self, place: f64) -> f64 {
        HEIGHT
            - BOTTOM
            - (place - self.ends[0]) / (self.ends[1] - self.ends[0]) * (HEIGHT - BOTTOM - TOP)
    }

    fn y_of(&self, value: u64) -> f64 {
        self.y(if self.scale == Scale::Log {
            (value as f64).log10().max(self.ends[0])
        } else {
            value as f64
        })
    }
}

pub fn draw(series: &Series, title: &str, scale: Scale) -> Markup {
    let (rows, base) = (series.values.len().max(1), HEIGHT - BOTTOM);
    let axis = Axis::new(scale, series.values.iter().copied().max().unwrap_or(1));
    let x = |row: f64| LEFT + row / rows as f64 * (WIDTH - LEFT - RIGHT);
    let (together, gap) = (rows.div_ceil(MAX_BARS), if rows <= 128 { 0.1 } else { 0.0 });
    let mut bars = String::new();
    for (first, values) in (0..).step_by(together).zip(series.values.chunks(together)) {
        let (left, right) = (x(first as f64 + gap), x((first + values.len()) as f64 - gap));
        let top = axis.y_of(values.iter().copied().max().unwrap_or(0));
        write!(bars, "M{left:.2} {base}V{top:.2}H{right:.2}V{base}Z")
            .expect("a string takes any text");
    }
    let step = round_step(rows as u64, if rows < 10_000 { 16 } else { 8 });
    let numbers =
        (series.first.next_multiple_of(step)..series.first + rows as u64).step_by(step as usize);
    let mut heading: String = title.chars().take(TITLE_CHARACTERS).collect();
    heading.extend((heading != title).then_some('…'));
    let short = |number: f64| format!("{number:.1}");

    html! {
        svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } width=(WIDTH) height=(HEIGHT) role="img"
            font-family="Helvetica, Arial, sans-serif" font-size="13" fill="currentColor" text-anchor="middle" {
            title { (title) ": " (series.names[1]) " by " (series.names[0]) }
            rect width=(WIDTH) height=(HEIGHT) fill="#fff" {}
            text x=((LEFT + WIDTH - RIGHT) / 2.0) y="20" font-size="14" { (heading) }
            @for (place, label) in &axis.ticks {
                path d={ "M" (LEFT) " " (short(axis.y(*place))) "H" (WIDTH - RIGHT) } stroke="currentColor" stroke-opacity="0.15" {}
                text x=(LEFT - 8.0) y=(short(axis.y(*place) + 4.0)) text-anchor="end" { (label) }
            }
            path class="bars" d=(bars) fill="#3b75af" {}
            path d={ "M" (LEFT) " " (TOP) "V" (base) "H" (WIDTH - RIGHT) } fill="none" stroke="currentColor" {}
            @for number in numbers {
                @let middle = short(x((number - series.first) as f64 + 0.5));
                path d={ "M" (middle) " " (base) "v4" } stroke="currentColor" {}
                text x=(middle) y=(base + 19.0) { (number) }
            }
            text x=((LEFT + WIDTH - RIGHT) / 2.0) y=(HEIGHT - 10.0) { (series.names[0]) }
            text transform={ "translate(20 " ((TOP + base) / 2.0) ") rotate(-90)" } {
                (series.names[1])
                @if axis.power > 0 { " / " (power_of_ten(axis.power.into())) }
            }
        }
    }
}
