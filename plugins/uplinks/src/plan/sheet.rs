//! The sheet that installers use, as a spreadsheet saves it.

use super::{Cable, Plug};

const COLUMNS: [&str; 4] = ["A-Node", "A-Port", "Z-Node", "Z-Port"];

/// `None` if no row has those titles.
pub fn read(text: &str) -> Option<Result<Vec<Cable>, String>> {
    let letters = |it: &str| it.replace(|it: char| !it.is_alphanumeric(), "").to_lowercase();
    b",;\t|".iter().find_map(|&separator| {
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut rows = reader.into_records().flatten();
        let places_in = |row: &csv::StringRecord| {
            // Older sheets say `A-Node Name`.
            let place = |title| {
                row.iter().position(|it| letters(it).trim_end_matches("name") == letters(title))
            };
            COLUMNS.into_iter().map(place).collect::<Option<Vec<_>>>()
        };
        let places = rows.find_map(|it| places_in(&it))?;
        let cable = |row: csv::StringRecord| {
            let start = row.position().map_or(0, |it| it.byte() as usize);
            // The reader counts the blank lines before a row as part of it.
            let blank = text.bytes().skip(start).take_while(|it| *it == b'\n').count();
            let line = row.position().map_or(0, |it| it.line() as usize) + blank;
            let cell = |column: usize| {
                Vec::from_iter(row.get(places[column]).unwrap_or_default().split_whitespace())
                    .join(" ")
            };
            let cells = [0, 1, 2, 3].map(cell);
            let is_a_title = || {
                cells
                    .iter()
                    .zip(COLUMNS)
                    .all(|(it, title)| letters(it).starts_with(&letters(title)))
            };
            if row.iter().all(|it| it.trim().is_empty()) || is_a_title() {
                return None;
            }
            if let Some(empty) = cells.iter().position(String::is_empty) {
                return Some(Err(format!("line {line} has no {}", COLUMNS[empty])));
            }
            let [a_node, a_port, z_node, z_port] = cells;
            let plug = |name, port| Plug { name, port, guid: None };
            Some(Ok(Cable { line, ends: [plug(a_node, a_port), plug(z_node, z_port)] }))
        };
        Some(rows.filter_map(cable).collect())
    })
}

#[test]
fn a_sheet_reads_the_same_however_it_was_saved() {
    let ends = |text: &str| {
        super::read(text.as_bytes()).map(|all| Vec::from_iter(all.into_iter().map(|it| it.ends)))
    };
    let clean = ends("A-Node,A-Port,Z-Node,Z-Port\nn1,mlx5_0,leaf,1\n").unwrap();
    for saved in [
        "\u{feff}sep=;\r\nHall 2;;\r\n\r\nLength;z-node name;Z Port;A-NODE;a_port\r\n3 m;\"leaf\";1; n1\u{a0};mlx5_0\r\n;;;;\r\n",
        "A-Node\tA-Port\tZ-Node\tZ-Port\rn1\tmlx5_0\tleaf\t1\rA-Node\tA-Port\tZ-Node\tZ-Port",
    ] {
        assert_eq!(ends(saved).unwrap(), clean);
    }
    assert_eq!(
        ends("A-Node,A-Port,Z-Node,Z-Port\n\n,mlx5_0,leaf,1").unwrap_err(),
        "line 3 has no A-Node"
    );
}
