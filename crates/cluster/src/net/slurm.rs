//! The hosts of a job step, from the variables that `srun` sets.

use strata_core::error::{Error, Result, refuse};

use super::Hosts;
use super::hosts::MAX_PROCESSES;

/// Unless `STRATA_PORT` gives the first port, the job id picks one of these port ranges, so that
/// jobs which share a node seldom collide. The ranges lie below Linux's ephemeral ports.
const FIRST_PORT: usize = 20_000;
const PORT_RANGES: usize = 47;

impl Hosts {
    /// `variable` looks up the environment. The tasks of one node get consecutive ports.
    pub fn of_slurm(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let text = |names: &[&'static str]| {
            let found = names.iter().find_map(|&name| Some((name, variable(name)?)));
            found.ok_or_else(|| {
                Error::Input(format!("`slurm()`: {} is not set; start Strata by srun", names[0]))
            })
        };
        let unreadable = |(name, value): &(&str, String)| {
            Error::Input(format!("`slurm()`: cannot read {name}={value}"))
        };
        let number = |name| {
            text(&[name])
                .and_then(|found| found.1.trim().parse::<usize>().map_err(|_| unreadable(&found)))
        };

        let list = text(&["SLURM_STEP_NODELIST", "SLURM_JOB_NODELIST", "SLURM_NODELIST"])?;
        let nodes = nodes(&list.1).ok_or_else(|| unreadable(&list))?;
        let tasks = match text(&["SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"]) {
            Ok(list) => tasks(&list.1)
                .filter(|tasks| tasks.len() == nodes.len())
                .ok_or_else(|| unreadable(&list))?,
            Err(_) => vec![number("SLURM_NTASKS").map_or(1, |all| all / nodes.len()); nodes.len()],
        };
        let first_port = match variable("STRATA_PORT") {
            Some(_) => number("STRATA_PORT")?,
            None => FIRST_PORT + number("SLURM_JOB_ID").unwrap_or(0) % PORT_RANGES * MAX_PROCESSES,
        };

        let places =
            (0..).zip(tasks).flat_map(|(node, tasks)| (0..tasks).map(move |local| (node, local)));
        let places: Vec<(usize, usize)> = places.take(MAX_PROCESSES + 1).collect();
        if places.len() > MAX_PROCESSES {
            refuse!("`slurm()`: a run may have {MAX_PROCESSES} processes; start one for each node");
        }
        // SLURM_PROCID follows the list of nodes only under the block distribution.
        let index = if variable("SLURM_NODEID").is_some() && variable("SLURM_LOCALID").is_some() {
            let own = (number("SLURM_NODEID")?, number("SLURM_LOCALID")?);
            places.iter().position(|&place| place == own)
        } else {
            let index = number("SLURM_PROCID")?;
            let is_on = |node| number("SLURM_NODEID").map_or(true, |own| own == node);
            places.get(index).is_some_and(|&(node, _)| is_on(node)).then_some(index)
        };
        let has_all_tasks = number("SLURM_NTASKS").map_or(true, |tasks| tasks == places.len());
        let Some(index) = index.filter(|_| has_all_tasks) else {
            refuse!(
                "`slurm()`: SLURM_NODEID, SLURM_LOCALID and SLURM_NTASKS do not fit {} tasks on {}; start Strata by srun",
                places.len(),
                list.1
            );
        };
        let line = |&(node, local): &(usize, usize)| {
            format!("{}:{}\n", nodes[node], first_port.saturating_add(local))
        };
        Self::read("`slurm()`", places.iter().map(line).collect::<String>().as_bytes(), index)
    }
}

/// Expands a node list such as `a,b[01-03,7],r[1-2]n[1-2]`. A range is truncated once it exceeds
/// the maximum number of processes.
fn nodes(list: &str) -> Option<Vec<String>> {
    let (mut all, mut names, mut rest) = (Vec::new(), vec![String::new()], list.trim());
    loop {
        let (plain, more) = rest.split_at(rest.find([',', '[']).unwrap_or(rest.len()));
        names.iter_mut().for_each(|name| *name += plain);
        if let Some(more) = more.strip_prefix('[') {
            let (ranges, mut numbers);
            ((ranges, rest), numbers) = (more.split_once(']')?, Vec::new());
            for range in ranges.split(',') {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                let all = Some(first.parse::<u64>().ok()?..=last.parse().ok()?)
                    .filter(|all| !all.is_empty())?;
                numbers.extend(
                    all.take(MAX_PROCESSES + 1)
                        .map(|number| format!("{number:0width$}", width = first.len().min(20))),
                );
            }
            let longer = names
                .iter()
                .flat_map(|name| numbers.iter().map(move |number| format!("{name}{number}")));
            names = longer.take(MAX_PROCESSES + 1).collect();
            continue;
        }
        all.append(&mut std::mem::replace(&mut names, vec![String::new()]));
        let Some(more) = more.strip_prefix(',') else { return Some(all) };
        rest = more;
    }
}

/// The tasks of each node, from a list such as `2(x3),1`.
fn tasks(list: &str) -> Option<Vec<usize>> {
    let mut all = Vec::new();
    for item in list.trim().split(',') {
        let (tasks, nodes) =
            item.strip_suffix(')').map_or(Some((item, "1")), |item| item.split_once("(x"))?;
        all.extend(std::iter::repeat_n(
            tasks.parse::<usize>().ok()?,
            nodes.parse::<usize>().ok()?.min(MAX_PROCESSES + 1),
        ));
    }
    Some(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(variables: &str) -> Result<Hosts> {
        Hosts::of_slurm(|name| {
            variables
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
                .map(String::from)
        })
    }

    #[test]
    fn lists_are_expanded_in_order() {
        assert_eq!(
            nodes("z,b[09-11,7]x,r[1-2]n[3-4]").unwrap().join(" "),
            "z b09x b10x b11x b7x r1n3 r1n4 r2n3 r2n4"
        );
        let step = "SLURM_PROCID=2 SLURM_NODEID=1 SLURM_JOB_NODELIST=n[1-9] SLURM_STEP_NODELIST=n[2-4] \
                    SLURM_STEP_TASKS_PER_NODE=2(x2),1 STRATA_PORT=7000";
        assert_eq!(
            hosts(step).unwrap(),
            Hosts::read("", b"n2:7000\nn2:7001\nn3:7000\nn3:7001\nn4:7000", 2).unwrap()
        );
    }

    #[test]
    fn the_rank_follows_the_node_and_the_local_number() {
        // Under the cyclic distribution, tasks 0 to 4 go to the nodes a, b, c, a and b.
        for (task, (node, local, rank)) in
            [(0, 0, 0), (1, 0, 2), (2, 0, 4), (0, 1, 1), (1, 1, 3)].into_iter().enumerate()
        {
            let step = format!(
                "SLURM_PROCID={task} SLURM_NODEID={node} SLURM_LOCALID={local} SLURM_NTASKS=5 \
                 SLURM_STEP_NODELIST=a,b,c SLURM_STEP_TASKS_PER_NODE=2(x2),1"
            );
            let hosts = hosts(&step).unwrap();
            assert_eq!(hosts.part().index, rank);
            assert_eq!(hosts.local_processes(), if node == 2 { 1 } else { 2 });
        }
    }

    #[test]
    fn what_cannot_be_followed_is_refused() {
        for (variables, message) in [
            ("", "SLURM_STEP_NODELIST is not set"),
            ("SLURM_NODELIST=a", "SLURM_PROCID is not set"),
            ("SLURM_NODELIST=a,b SLURM_NODEID=1 SLURM_LOCALID=1", "do not fit 2 tasks"),
            ("SLURM_PROCID=0 SLURM_NODELIST=n[1-", "cannot read SLURM_NODELIST=n[1-"),
            ("SLURM_PROCID=0 SLURM_NODELIST=n[1-99999999999]", "may have 256"),
            (
                "SLURM_PROCID=1 SLURM_NODELIST=a,b SLURM_NTASKS=4 SLURM_NODEID=1",
                "do not fit 4 tasks",
            ),
            ("SLURM_PROCID=0 SLURM_NODELIST=a STRATA_PORT=70000", "not one host and port"),
        ] {
            let error = hosts(variables).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
