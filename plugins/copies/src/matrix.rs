//! The rates, with a row for each source and a column for each target.

use probe_host_sdk::{
    actions::HOST,
    output::{Column, Table},
    text,
};

use crate::judge::{Paths, shown};

fn rows(paths: &Paths) -> Vec<Vec<String>> {
    let ends = Vec::from_iter(paths.gpus().into_iter().chain([HOST]));
    let label = |place: usize| if ends[place] == HOST { HOST.into() } else { place.to_string() };
    let row = |(place, &source): (usize, &&str)| {
        let cell = |target: &&str| match paths.0.get(&[source, *target]) {
            Some(it) => it.rate.map_or(it.outcome.name().into(), shown),
            None => "-".into(),
        };
        let head = if source == HOST { HOST.into() } else { format!("{place}: {source}") };
        [head].into_iter().chain(ends.iter().map(cell)).collect()
    };
    let header = ["GB/s FROM \\ TO".into()].into_iter().chain((0..ends.len()).map(label)).collect();
    [header].into_iter().chain(ends.iter().enumerate().map(row)).collect()
}

pub fn text(paths: &Paths) -> String {
    if paths.0.is_empty() { String::new() } else { text::grid(rows(paths), 4) + "\n" }
}

pub fn table(paths: &Paths) -> Table {
    let mut rows = rows(paths).into_iter();
    Table {
        title: "copies".into(),
        columns: rows
            .next()
            .into_iter()
            .flatten()
            .map(|title| Column { title, unit: String::new() })
            .collect(),
        rows: rows.map(|it| it.into_iter().map(Into::into).collect()).collect(),
        is_map: false,
    }
}
