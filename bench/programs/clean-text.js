async () => {
  const { workers } = await codemode.list_workers({ limit: 2000 });
  const slug = (name) =>
    name.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const years = {};
  const slugs = new Set();
  let invalid = 0;
  for (const worker of workers) {
    if (!/^[\w.+-]+@[\w-]+\.[a-z]{2,}$/i.test(worker.email)) invalid++;
    const [, year] = worker.start_date.match(/^(\d{4})-(\d{2})-(\d{2})$/);
    years[year] = (years[year] ?? 0) + 1;
    slugs.add(slug(worker.display_name));
  }
  return { invalid, years, distinct: slugs.size, first: [...slugs].sort().slice(0, 5) };
}
