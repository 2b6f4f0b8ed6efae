//! The dense engine's space for tiles: a row is identified by a row key of the tiles and the
//! blank's cell.
//!
//! The tiles are read along the short side of the board, leaving out the blank. A move along that
//! side then keeps their order, and is a plain OR of rows. Two tiles, the *twins*, are not
//! distinguished, since within a component parity determines their order. The rows with one row key
//! are neighbours in memory, so moves along the short side stay in the cache.

use strata_core::error::Result;
use strata_core::machine::{Resources, threads};
use strata_core::rank::shuffle::{Classes, Shuffle};
use strata_core::space::{
    DenseKind, DenseShape, DenseVectors, Edge, EdgeTable, Graph, Layout, RowKind, RowMaps, Rows,
};

use super::Tiles;
use super::row_keys::RowKeys;
use super::rules::{self, Board, Rules};

/// With longer rows than this, computing an edge is cheap next to processing its row, so an edge
/// table is not worthwhile.
const SHORT_ROW_WORDS: usize = 1024;

/// Measured on `tiles:3x4`.
const BUILD_NANOS_PER_TABLE_BYTE: f64 = 2.5;

pub struct TileRows {
    tiles: Tiles,
    row_keys: RowKeys,
    row_key_count: u32,
    components: Vec<Vec<u16>>,
    bipartite: bool,
    /// The tile that each piece is, on the upright board of the first start. Each class then begins as a
    /// compact block, so a row's states lie at similar depths and it is skipped in more layers.
    tile_of: Vec<u16>,
    /// For each side of the bipartite graph, the cells of the upright board that the blank can be
    /// in.
    blanks: [Vec<usize>; 2],
    /// For each side and each of its `blanks`, the moves from there.
    links: [Vec<Vec<Link>>; 2],
    /// The edge table of each side. Empty if the tables are not worth their memory.
    tables: Vec<EdgeTable>,
}

struct Link {
    /// The blank after the move, as an index into the other side's `blanks`.
    blank: u32,
    /// The index of the move in [`RowKeys`], or `None` if the tiles keep their order.
    reorder: Option<usize>,
}

impl TileRows {
    /// `None` if the board has too many cells.
    pub fn new(tiles: Tiles, resources: Resources) -> Result<Option<Self>> {
        let Some(mut this) = Self::without_tables(tiles) else { return Ok(None) };
        let [row_key_table, edge_tables] = this.table_sizes(resources);
        if row_key_table > 0 {
            this.row_keys.tabulate(resources.threads)?;
        }
        if edge_tables > 0 {
            this.tables = threads::map(resources.threads, [0, 1], |side| Ok(this.tabulate(side)))?;
        }
        Ok(Some(this))
    }

    /// The shape of what [`new`](Self::new) builds, without its tables of edges.
    pub fn shape(tiles: Tiles, resources: Resources) -> Option<DenseShape> {
        let this = Self::without_tables(tiles)?;
        let tables: u64 = this.table_sizes(resources).iter().sum();
        let kind = DenseKind::Rows { most_edges: this.most_edges(), kind: RowKind::Shuffles };
        Some(DenseShape {
            table_bytes: this.table_bytes() + tables,
            build_nanos: tables as f64 * BUILD_NANOS_PER_TABLE_BYTE,
            ..DenseShape::new(this.layout(), kind)
        })
    }

    /// The sizes in bytes of the edge table of the row keys, and of the edge tables of the rows.
    /// Each is 0 if that table is not worth its memory.
    fn table_sizes(&self, resources: Resources) -> [u64; 2] {
        let is_short = self.row_keys.shuffles().row_words() <= SHORT_ROW_WORDS;
        let memory = if is_short { resources.working_memory() / 8 } else { 0 };
        let entries = self.layout().rows.iter().sum::<u64>() * (self.most_edges() as u64 + 1);
        [self.row_keys.table_bytes(), entries * size_of::<Edge>() as u64]
            .map(|bytes| if bytes <= memory { bytes } else { 0 })
    }

    fn without_tables(tiles: Tiles) -> Option<Self> {
        let grid = tiles.rules.grid;
        let classes = Classes::new(grid.cells() - 1, true)?;
        let upright = tiles.rules.upright();
        let bipartite = tiles.graph() == Graph::Bipartite;
        let first_colour = tiles.rules.colour(rules::blank(&tiles.starts[0]));
        let blanks: [Vec<usize>; 2] = [0, 1].map(|side| {
            let belongs = |&cell: &usize| !bipartite || upright.colour(cell) == first_colour ^ side;
            (0..grid.cells()).filter(belongs).collect()
        });
        let mut reorders = Vec::new();
        let links = [0, 1].map(|side| {
            let from = |&blank: &usize| links(upright, blank, &blanks[1 - side], &mut reorders);
            blanks[side].iter().map(from).collect()
        });

        Some(Self {
            row_keys: RowKeys::new(classes, reorders),
            row_key_count: RowKeys::count(classes),
            components: tiles.components(),
            tile_of: rules::order(&tiles.rules.upright_board(&tiles.starts[0])),
            tiles,
            bipartite,
            blanks,
            links,
            tables: Vec::new(),
        })
    }

    fn tabulate(&self, side: usize) -> EdgeTable {
        let (rows, mut table) = (self.layout().rows[side] as usize, EdgeTable::default());
        table.edges.reserve_exact(rows * self.most_edges());
        table.spans.reserve_exact(rows);
        for row in 0..rows as u32 {
            self.edges(side, row, &mut table.edges);
            table.end_row();
        }
        table
    }

    /// Splits a row number into the component, the row key and the index of the blank.
    #[inline(always)]
    fn split(&self, side: usize, row: u32) -> (u32, u32, usize) {
        let blanks = self.blanks[side].len() as u32;
        let (group, blank) = (row / blanks, (row % blanks) as usize);
        // There are two components at most.
        let component = u32::from(group >= self.row_key_count);
        (component, group - component * self.row_key_count, blank)
    }

    #[inline(always)]
    fn join(&self, side: usize, component: u32, row_key: u32, blank: u32) -> u32 {
        (component * self.row_key_count + row_key) * self.blanks[side].len() as u32 + blank
    }

    fn row_bits(&self) -> u64 {
        64 * self.layout().row_words
    }

    /// The side and the bit of a board, unless it is in another component than the starts.
    fn place(&self, board: &[u16]) -> Option<(usize, u64)> {
        let component = self.components.binary_search(&self.tiles.rules.invariant(board)).ok()?;
        let upright = self.tiles.rules.upright_board(board);
        let piece = |tile: &u16| self.tile_of.iter().position(|other| other == tile);
        let pieces: Vec<_> = upright.iter().filter_map(piece).collect();
        let ((row_key, bit), cell) = (self.row_keys.locate(&pieces), rules::blank(&upright));
        let on_side = |side: usize| Some((side, self.blanks[side].binary_search(&cell).ok()?));
        let (side, blank) = on_side(0).or_else(|| on_side(1))?;
        let row = self.join(side, component as u32, row_key, blank as u32);
        Some((side, u64::from(row) * self.row_bits() + bit))
    }

    fn board(&self, side: usize, bit: u64) -> Board {
        let (component, row_key, blank) = self.split(side, (bit / self.row_bits()) as u32);
        let pieces = self.row_keys.pieces(row_key, bit % self.row_bits());
        let mut upright: Board = pieces.iter().map(|&piece| self.tile_of[piece]).collect();
        upright.insert(self.blanks[side][blank], 0);
        let mut board = self.tiles.rules.original_board(&upright);
        if self.tiles.rules.invariant(&board) != self.components[component as usize] {
            let twins = &self.tile_of[self.row_keys.first_pieces()[2]..][..2];
            for tile in board.iter_mut().filter(|tile| twins.contains(tile)) {
                *tile = twins[0] + twins[1] - *tile;
            }
        }
        board
    }
}

/// The moves of a blank in the cell `blank`. New ways to reorder the tiles are added to `reorders`.
fn links(
    rules: Rules,
    blank: usize,
    blanks: &[usize],
    reorders: &mut Vec<Vec<usize>>,
) -> Vec<Link> {
    let mut board: Board = (1..rules.grid.cells() as u16).collect();
    board.insert(blank, 0);
    let link = |(_, moved): (_, Board)| {
        let from: Vec<usize> =
            rules::order(&moved).iter().map(|&tile| usize::from(tile) - 1).collect();
        let reorder = (!from.is_sorted()).then(|| {
            reorders.iter().position(|known| *known == from).unwrap_or_else(|| {
                reorders.push(from);
                reorders.len() - 1
            })
        });
        let blank = blanks.binary_search(&rules::blank(&moved)).expect("a move changes sides");
        Link { blank: blank as u32, reorder }
    };
    rules.moves(&board).into_iter().map(link).collect()
}

impl Rows for TileRows {
    fn layout(&self) -> Layout {
        let groups = self.components.len() as u64 * u64::from(self.row_key_count);
        Layout {
            rows: [0, 1].map(|side| groups * self.blanks[side].len() as u64),
            row_words: self.row_keys.shuffles().row_words() as u64,
            bipartite: self.bipartite,
        }
    }

    fn row_maps(&self) -> RowMaps<'_> {
        RowMaps::Shuffles(self.row_keys.shuffles())
    }

    fn starts(&self) -> Vec<u64> {
        self.tiles
            .starts
            .iter()
            .map(|start| self.place(start).expect("made for the starts").1)
            .collect()
    }

    fn edges(&self, side: usize, row: u32, out: &mut Vec<Edge>) {
        // Moves are reversible, so the moves out of a row are those into it.
        let (component, row_key, blank) = self.split(side, row);
        out.extend(self.links[side][blank].iter().map(|link| {
            let Edge { row: row_key, shuffle } = match link.reorder {
                Some(reorder) => self.row_keys.edge(row_key, reorder),
                None => Edge { row: row_key, shuffle: Shuffle::default() },
            };
            Edge { row: self.join(1 - side, component, row_key, link.blank), shuffle }
        }));
    }

    fn edge_table(&self, side: usize) -> Option<&EdgeTable> {
        self.tables.get(side)
    }

    fn most_edges(&self) -> usize {
        self.links.iter().flatten().map(Vec::len).max().unwrap_or(0)
    }

    fn describe(&self, side: usize, bit: u64) -> String {
        self.tiles.write(&self.board(side, bit))
    }

    fn vectors(&self) -> Option<&dyn DenseVectors> {
        Some(self)
    }

    fn table_bytes(&self) -> u64 {
        self.row_keys.bytes() + self.tables.iter().map(EdgeTable::bytes).sum::<u64>()
    }
}

impl DenseVectors for TileRows {
    fn locate(&self, state: &[u32]) -> Option<(usize, u64)> {
        self.place(&rules::board(state))
    }

    fn append_states(&self, side: usize, bits: &[u64], out: &mut Vec<u32>) {
        out.extend(bits.iter().flat_map(|&bit| rules::vector(&self.board(side, bit))));
    }
}
