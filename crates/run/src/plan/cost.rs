//! Estimates how long a count takes on each engine. The constants are nanoseconds of one thread, and
//! `scripts/engine_choice.py` shows how well they choose.

use strata_core::space::{DenseKind, DenseShape, Graph, RowKind};
use strata_engines::bfs::dense::paged::entropy;
use strata_kit::coordinates;

use super::growth::Growth;

/// The time in which the sorted engine generates, sorts and merges one successor. The two factors
/// are for computing a canonical key under symmetry, and for subtracting all earlier layers of a
/// directed graph.
const SORTED_SUCCESSOR: f64 = 18.0;
const SYMMETRY_FACTOR: f64 = 3.0;
const DIRECTED_FACTOR: f64 = 3.0;

/// Under many symmetries, a canonical key takes this long for each. Measured on 720.
const SYMMETRY_IMAGE: f64 = 2.4;

/// Writing, reading and deleting the file of a layer.
const SORTED_LAYER: f64 = 100_000.0;

/// The first touch of a byte of the bit arrays, and each sweep over it if they are files.
const TOUCH_BYTE: f64 = 0.4;
const FILE_BYTE: f64 = 2.0;

/// In every layer: scanning one word of an array without rows, or looking at one edge between rows.
const SCAN_WORD: f64 = 3.0;
const SCAN_EDGE: f64 = 3.0;

/// Pulling one row into another, and what each of its words adds.
const PULL_ROW: f64 = 10.0;
const PULL_WORD: f64 = 0.5;

/// What all single layers take together, compressed. Measured on `tiles:2x7`.
const LAYER_BYTES_PER_STATE: f64 = 0.55;

/// Finding the stabiliser of one state, to count classes.
const STABILISER: f64 = 250.0;

/// After the depth at which the growth would reach all states, this share of layers still follows.
const TAIL_SHARE: f64 = 0.3;

/// Consecutive layers that are taken to be of one size.
struct Stretch {
    layers: f64,
    states_each: f64,
}

/// The predicted layers of a count.
pub struct Prediction {
    growth: Growth,
    stretches: Vec<Stretch>,
    /// The number of expanded states, which excludes those at the depth limit.
    expanded: f64,
}

impl Prediction {
    /// The count finds at most `most_states`, which must be finite.
    pub fn new(growth: Growth, most_states: f64, max_depth: Option<u32>) -> Self {
        let most_states = growth.all_states().unwrap_or(most_states);
        let limit = f64::from(max_depth.unwrap_or(u32::MAX));
        let within = |depth: f64| growth.states_within(depth).min(most_states);
        let (mut stretches, mut depth) = (Vec::new(), 0.0);
        while depth < limit && within(depth) < 0.999 * most_states {
            let layers = (depth / 32.0).floor().clamp(1.0, limit - depth);
            let states_each = (within(depth + layers) - within(depth)) / layers;
            stretches.push(Stretch { layers, states_each });
            depth += layers;
        }
        stretches
            .push(Stretch { layers: (depth * TAIL_SHARE).min(limit - depth), states_each: 0.0 });
        Self { expanded: within((limit - 1.0).max(0.0)), growth, stretches }
    }

    /// What the sorted engine would hold if nothing compressed: every key twice, for a checkpoint
    /// and for the search, and all successors of the widest layer.
    pub fn most_sorted_bytes(&self, keys: f64) -> f64 {
        let Growth { successors_per_state, states_per_key, key_bytes, .. } = self.growth;
        let widest = self.stretches.iter().map(|stretch| stretch.states_each).fold(0.0, f64::max);
        let successors = widest.min(self.expanded) / states_per_key * successors_per_state;
        (2.0 * keys + successors) * key_bytes as f64
    }

    fn layers(&self) -> f64 {
        self.stretches.iter().map(|stretch| stretch.layers).sum()
    }

    /// What the dense engine writes if its arrays are files.
    pub fn written_bytes(&self, shape: DenseShape) -> f64 {
        let array_bytes = shape.layout.bytes() as f64 / 2.0;
        let states =
            |stretch: &Stretch| stretch.layers * stretch.states_each / shape.symmetry_order as f64;
        let has_rows = matches!(shape.kind, DenseKind::Rows { .. });
        if shape.layout.bipartite || has_rows && self.growth.widest_layers().is_some() {
            return self.stretches.iter().map(states).sum::<f64>() * LAYER_BYTES_PER_STATE;
        }
        let (mut so_far, mut arrays) = (0.0, 0.0);
        for stretch in &self.stretches {
            so_far += states(stretch) / (8.0 * array_bytes);
            // The growth is predicted to end at once, so the last layers are taken to be half full.
            let share = if stretch.states_each == 0.0 { 0.5 } else { entropy(so_far) };
            arrays += stretch.layers * if has_rows { share } else { 1.0 };
        }
        arrays * array_bytes
    }

    pub fn sorted_nanos(&self, threads: usize) -> f64 {
        let Growth { successors_per_state, states_per_key, graph, .. } = self.growth;
        let mut successor = SORTED_SUCCESSOR;
        if states_per_key > 1.0 {
            successor = (successor * SYMMETRY_FACTOR).max(states_per_key * SYMMETRY_IMAGE);
        }
        if graph == Graph::Directed {
            successor *= DIRECTED_FACTOR;
        }
        let successors = self.expanded / states_per_key * successors_per_state;
        self.layers() * SORTED_LAYER + successors * successor / threads as f64
    }

    pub fn dense_nanos(&self, shape: DenseShape, in_files: bool, threads: usize) -> f64 {
        let (layout, order) = (shape.layout, shape.symmetry_order as f64);
        let per_file_word = if in_files { 8.0 * FILE_BYTE } else { 0.0 };
        let sweeps = match shape.kind {
            DenseKind::Ranked { successor_nanos } => {
                self.layers() * layout.words(0) as f64 * (SCAN_WORD + per_file_word)
                    + self.expanded * self.growth.successors_per_state * successor_nanos
            }
            DenseKind::Rows { kind, .. } => {
                let (rows, words) = (layout.rows[0] as f64, layout.row_words as f64);
                let edges = self.growth.successors_per_state;
                let pull = match kind {
                    RowKind::Shuffles => PULL_ROW + words * PULL_WORD,
                    RowKind::Columns { blocks, .. } => {
                        blocks as f64 * coordinates::pull_nanos(64.0 * words / blocks as f64)
                    }
                };
                let row = edges * pull + words * per_file_word;
                let stretch = |&Stretch { layers, states_each }: &Stretch| {
                    let pulled = rows.min(states_each / order / edges.max(1.0));
                    layers * (rows * edges * SCAN_EDGE + pulled * row)
                };
                self.stretches.iter().map(stretch).sum()
            }
        };
        let classes =
            if shape.tests_every_state { self.expanded / order * STABILISER } else { 0.0 };
        shape.build_nanos + (layout.bytes() as f64 * TOUCH_BYTE + sweeps + classes) / threads as f64
    }
}
