//! Keeps where each cable leads. Silence changes nothing.

use anyhow::Result;
use probe_host_model::uplinks::Uplink;

use super::add_to;
use crate::{model::Object, sources::ledger::Place};

/// Of cables that have moved.
const MAX_ENDED: i64 = 1000;

pub fn keep_uplinks(place: &Place, objects: &[Object]) -> Result<()> {
    let heard = Vec::from_iter(objects.iter().filter_map(Uplink::of));
    if heard.is_empty() {
        return Ok(());
    }
    add_to(place, move |step, date| {
        for Uplink { port, pci_address, port_number, switch_id, switch_name, switch_port } in &heard
        {
            let place =
                &pci_address.as_ref().map_or(port.clone(), |it| format!("{it}/{port_number}"));
            let open = "place = ?1 AND ended IS NULL";
            step.execute(
                &format!("UPDATE uplink SET ended = ?2 WHERE {open} AND (switch_id, switch_port) != (?3, ?4)"),
                (place, date, switch_id, switch_port),
            )?;
            let renamed = format!(
                "UPDATE uplink SET port = ?2, switch_name = coalesce(?3, switch_name) WHERE {open}"
            );
            if step.execute(&renamed, (place, port, switch_name))? == 0 {
                step.execute(
                    "INSERT INTO uplink VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                    (
                        place,
                        port,
                        pci_address,
                        port_number.cast_signed(),
                        switch_id,
                        switch_name,
                        switch_port,
                        date,
                    ),
                )?;
            }
        }
        step.execute(
            "DELETE FROM uplink WHERE number IN
            (SELECT number FROM uplink WHERE ended IS NOT NULL ORDER BY number DESC LIMIT -1 OFFSET ?)",
            [MAX_ENDED],
        )?;
        Ok(())
    })
}
