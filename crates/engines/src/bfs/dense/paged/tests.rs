//! Random spaces against a plain search, in sessions that each have other memory, workers and segments.

use fastrand::Rng;
use strata_cluster::Halt;
use strata_core::machine::Tuning;
use strata_core::rank::shuffle::Shuffle;
use strata_core::space::{ColumnMaps, Edge, EdgeTable, Layout, RowMaps};
use strata_store::{RunDir, RunView};

use super::*;
use crate::bfs::Resumable;

/// Each move permutes the rows, and by itself the columns.
struct Grid {
    /// For each move, the source of each row. Its column map has the next number.
    row_sources: Vec<Vec<u32>>,
    maps: ColumnMaps,
}

fn inverse<T: Copy + Into<u64> + TryFrom<usize, Error: std::fmt::Debug>>(map: &[T]) -> Vec<T> {
    let mut inverse = map.to_vec();
    for (to, &from) in map.iter().enumerate() {
        inverse[from.into() as usize] = to.try_into().unwrap();
    }
    inverse
}

impl Grid {
    /// A reversible one with two moves is deep, and one with five is shallow.
    fn new(seed: u64, graph: Graph) -> Self {
        let mut random = Rng::with_seed(seed);
        let (rows, columns) = (random.u32(1..200), random.u16(100..3000));
        let (mut row_sources, mut sources) = (Vec::new(), vec![Box::from_iter(0..columns)]);
        for _ in 0..[2, 2, 5][random.usize(..3)] {
            let (mut of_rows, mut of_columns) =
                (Vec::from_iter(0..rows), Vec::from_iter(0..columns));
            // Some moves keep to nearby rows.
            let reach = [8, usize::MAX][random.usize(..2)];
            of_rows.chunks_mut(reach).for_each(|near| random.shuffle(near));
            random.shuffle(&mut of_columns);
            if graph == Graph::Reversible {
                row_sources.push(inverse(&of_rows));
                sources.push(inverse(&of_columns).into());
            }
            row_sources.push(of_rows);
            sources.push(of_columns.into());
        }
        Self { row_sources, maps: ColumnMaps::new(columns.into(), sources) }
    }

    fn plain_layers(&self) -> Vec<u64> {
        let (rows, columns) = (self.row_sources[0].len(), self.maps.columns);
        let moves = self.row_sources.iter().zip(&self.maps.sources[1..]);
        let moves = Vec::from_iter(moves.map(|(rows, columns)| (inverse(rows), inverse(columns))));
        let (mut is_seen, mut layer, mut sizes) =
            (vec![false; rows * columns], vec![0], Vec::new());
        loop {
            layer.retain(|&state| !std::mem::replace(&mut is_seen[state], true));
            sizes.push(layer.len() as u64);
            if layer.is_empty() {
                return sizes;
            }
            let successors = |state: usize| {
                moves.iter().map(move |(of_row, of_column)| {
                    of_row[state / columns] as usize * columns
                        + usize::from(of_column[state % columns])
                })
            };
            layer = layer.into_iter().flat_map(successors).collect();
        }
    }
}

impl Rows for Grid {
    fn layout(&self) -> Layout {
        let rows = [self.row_sources[0].len() as u64; 2];
        Layout { rows, row_words: self.maps.row_words() as u64, bipartite: false }
    }

    fn row_maps(&self) -> RowMaps<'_> {
        RowMaps::Columns(&self.maps)
    }

    fn starts(&self) -> Vec<u64> {
        vec![0]
    }

    fn edges(&self, _side: usize, row: u32, out: &mut Vec<Edge>) {
        out.extend((1..).zip(&self.row_sources).map(|(words, sources)| Edge {
            row: sources[row as usize],
            shuffle: Shuffle { words, ..Shuffle::default() },
        }));
    }

    fn edge_table(&self, _side: usize) -> Option<&EdgeTable> {
        None
    }

    fn most_edges(&self) -> usize {
        self.row_sources.len()
    }

    fn describe(&self, _side: usize, bit: u64) -> String {
        bit.to_string()
    }

    fn table_bytes(&self) -> u64 {
        0
    }
}

fn random_engine<'a>(
    grid: Grid,
    graph: Graph,
    run: &'a RunDir,
    random: &mut Rng,
) -> PagedEngine<'a> {
    let tuning = Box::leak(Box::new(Tuning {
        segment_bytes: 1 << random.u32(9..15),
        transfer_bytes: 1 << random.u32(12..16),
        paged_task_words: 1 << random.u32(5..11),
        waiting_workers: random.usize(..4),
        forced_arena_bytes: Some([0, 24 << 10, 64 << 10, 160 << 10, 4 << 20][random.usize(..5)]),
        ..Tuning::TINY
    }));
    let resources = Resources { tuning, ..Resources::new(Some(1 << 30), Some(random.usize(1..4))) };
    let sizes = Sizes::new(
        grid.layout(),
        grid.most_edges(),
        grid.row_maps().kind(),
        resources.memory,
        resources,
    );
    PagedEngine::new(Box::new(grid), graph, Site::alone(run), sizes, resources).unwrap()
}

#[test]
fn slow_random_spaces_match_a_plain_search_across_pauses_and_sessions() {
    // How many layers were stored alone, and how many were made from a source that was partly in memory.
    let (mut single, mut partly_loaded) = (0, 0);
    for seed in 0..24 {
        let (mut random, folder) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let graph = if seed % 4 == 0 { Graph::Directed } else { Graph::Reversible };
        let run = RunDir::lock(RunView::new(folder.path())).unwrap().unwrap();
        run.commit(&(), Vec::new()).unwrap();
        let (expected, mut layers) = (Grid::new(seed, graph).plain_layers(), Vec::new());
        let mut engine = random_engine(Grid::new(seed, graph), graph, &run, &mut random);
        while layers.last() != Some(&0) && layers.len() < expected.len() {
            let progress = Progress::default();
            if random.u8(..3) == 0 {
                progress.set_due_in(std::time::Duration::ZERO);
            }
            match engine.advance(&progress) {
                Ok(Advance::Layer(layer)) => layers.push(layer.tally.states),
                Err(Halt::Paused(_)) => {}
                Err(Halt::Failed(error)) => panic!("seed {seed}: {error}"),
                Ok(_) => unreachable!(),
            }
            let read =
                engine.sides[engine.side()].segments.iter().filter(|segment| segment.bytes > 0);
            let (loaded, all) =
                (read.clone().filter(|segment| segment.loaded_bytes() > 0).count(), read.count());
            partly_loaded += usize::from(0 < loaded && loaded < all);
            single += usize::from(engine.rule() == Rule::Layer);
            assert!(graph == Graph::Reversible || engine.rule() == Rule::Total);

            if layers.last() != Some(&0) && random.u8(..4) == 0 {
                let (saved, files): (Checkpoint, _) = engine.checkpoint().unwrap();
                run.commit(&(), files).unwrap();
                assert!(saved.verify(&run.files()).is_empty());
                if random.bool() {
                    engine = random_engine(Grid::new(seed, graph), graph, &run, &mut random);
                    engine.restore(saved).unwrap();
                }
            }
        }
        assert_eq!(layers, expected, "seed {seed}");
    }
    assert!(single > 50 && partly_loaded > 20, "{single} {partly_loaded}");
}
