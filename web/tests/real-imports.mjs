// The real studies under TAXASHIFT_REFERENCE, imported through the screens as their users would.
import assert from "node:assert/strict";
import { join } from "node:path";
import { reference } from "../../tests/e2e/harness.mjs";

const choose = (field, label) => field.selectOption({ label });

/** Adds an intervention for one arm of a column. */
async function addArm(visitor, { column, level, name, after, until }) {
  await visitor.press("Add an intervention");
  const row = visitor.page.locator(".intervention").last();
  if (column) {
    await choose(visitor.field("Column", row), column);
    await choose(visitor.field("Treated means", row), level);
  }
  await visitor.field("Name", row).fill(name);
  await visitor.field("Began at time", row).fill(String(after));
  await visitor.field("Ended at time", row).fill(String(until));
}

/** A study whose folder has its counts, samples, taxonomy and tree under the usual names. */
const tidy = (name, others, fill) => ({
  folder: `studies/${name}`,
  files: ["counts.csv.gz", "samples.csv", "taxonomy.csv.gz", ...others],
  fill,
});

async function startArm(visitor, level, after) {
  await choose(visitor.field("Treated means"), level);
  await visitor.field("Began at time").fill(String(after));
}

async function startArms(visitor, untreated, after) {
  for (const label of untreated) await visitor.field(label).first().check();
  await visitor.field("Began at time").fill(String(after));
}

const IMPORTS = {
  "bile-acid": tidy("bile-acid", ["tree.nwk.gz"], (visitor) => startArm(visitor, "UDCA", 0)),
  "fish-worms": tidy("fish-worms", ["tree.nwk.gz", "host.csv"], async (visitor) => {
    await choose(visitor.field("Cage or household"), "tank");
    await startArm(visitor, "exposed", 0);
    await visitor.field("Name").fill("worms");
  }),
  coral: tidy("coral", ["tree.nwk.gz"], async (visitor) => {
    await choose(visitor.field("Cage or household"), "tank");
    await startArms(visitor, ["blank"], 0);
  }),
  eggs: tidy("eggs", ["tree.nwk.gz", "host.csv"], (visitor) =>
    choose(visitor.field("Treated means"), "egg"),
  ),
  "mouse-tumours": tidy("mouse-tumours", ["host.csv"], (visitor) =>
    startArms(visitor, ["NoAbs", "DSSonly"], -7),
  ),
  yogurt: { folder: "studies/yogurt", files: ["counts.csv", "samples.csv"] },
  antibiotics: {
    folder: "studies/antibiotics",
    files: ["counts.csv", "samples.csv", "schedule.csv"],
    fill: (visitor) => visitor.field("Its unit").fill("day"),
  },
  fermented: {
    folder: "formats/phyloseq",
    files: ["fermented_study.rds"],
    async fill(visitor) {
      const samples = visitor.page.getByRole("group", { name: "the samples in" });
      assert.match(await samples.innerText(), /Group[^]*Fermented, Fiber/);
      assert.match(await visitor.field("Time").innerText(), /likely Timepoint/);
      await choose(visitor.field("Time"), "Timepoint");
      await visitor.field("Its unit").fill("week");
      await visitor.page.getByLabel("numbers of visits").check();
      for (let visit = 1; visit <= 9; visit++) {
        await visitor.field(String(visit)).fill(String(2 * visit - 4));
      }
      for (const level of ["Fiber", "Fermented"]) {
        const name = level.toLowerCase();
        await addArm(visitor, { column: "Group", level, name, after: 0, until: 10 });
      }
    },
  },
  inulin: {
    folder: "studies/as_published/inulin",
    files: ["otu_table_97.txt", "meta_data.csv"],
    async fill(visitor) {
      await choose(visitor.field("Treated means"), "Inulin");
      await visitor.field("Began at time").fill("0");
      await visitor.field("Name").fill("inulin");
    },
  },
  clindamycin: {
    folder: "studies/as_published/clindamycin",
    files: ["vendors.subsample.shared", "vendor_metadata.csv", "vendors.taxonomy"],
    async fill(visitor) {
      await choose(visitor.field("Cage or household"), "cage");
      await addArm(visitor, { name: "clindamycin", after: -1, until: -1 });
    },
  },
};

/** Ends on the screen that says what was imported. */
export async function importThroughScreens(visitor, study) {
  const { folder, files, fill } = IMPORTS[study];
  await visitor.open("/import");
  await visitor.upload(...files.map((file) => join(reference, folder, file)));
  await visitor.field("Name of the study").fill(study);
  await fill?.(visitor);
  await visitor.press("Import");
  await visitor.page.getByRole("heading", { name: `Imported ${study}` }).waitFor();
}
