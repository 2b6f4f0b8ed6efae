//! Times one call of the library, for `scripts/sweep.py`: `timed count PUZZLE DEPTH`, `timed scramble PUZZLE NUMBER` or
//! `timed solve PUZZLE FILE`, where the file has a state on each line. It prints the seconds and the number of results.

use std::time::Instant;

use strata::Problem;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [call, puzzle, argument] = &arguments[..] else {
        return Err("give a call, a puzzle and an argument".into());
    };
    let began = Instant::now();
    let problem =
        if puzzle.contains('.') { Problem::from_file(puzzle) } else { Problem::builtin(puzzle) }?;
    let results = match &call[..] {
        "count" => problem.count().max_depth(argument.parse()?).threads(1).run()?.states(),
        "scramble" => problem.random_states(1)?.take(argument.parse()?).count() as u64,
        "solve" => {
            let starts = std::fs::read_to_string(argument)?;
            let solver = problem.solver().threads(1).build()?;
            solver.solve_each(&problem, &Vec::from_iter(starts.lines()))?.len() as u64
        }
        _ => return Err("the calls are count, scramble and solve".into()),
    };
    println!("{} {results}", began.elapsed().as_secs_f64());
    Ok(())
}
