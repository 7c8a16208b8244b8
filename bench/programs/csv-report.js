async () => {
  const { workers } = await codemode.list_workers({ limit: 2000 });
  const columns = ["id", "display_name", "email", "department", "location", "start_date", "salary"];
  const cell = (value) => (String(value).includes(" ") ? `"${value}"` : String(value));
  let csv = columns.join(",") + "\n";
  for (const worker of workers) csv += columns.map((column) => cell(worker[column])).join(",") + "\n";
  const table = workers
    .slice(0, 500)
    .map((worker) => `| ${worker.display_name.padEnd(20)} | ${worker.department.toUpperCase().padStart(12)} |`)
    .join("\n");
  const lines = csv.trimEnd().split("\n");
  return { lines: lines.length, characters: csv.length + table.length, last: lines.at(-1) };
}
