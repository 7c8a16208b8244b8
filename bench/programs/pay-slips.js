async () => {
  const { workers } = await codemode.list_workers({ limit: 500 });
  const money = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
  const long = new Intl.DateTimeFormat("en-US", { dateStyle: "long", timeZone: "UTC" });
  const today = new Date("2026-09-01");
  const slips = workers.map((worker) => {
    const start = new Date(worker.start_date);
    return {
      name: worker.display_name,
      since: long.format(start),
      years: ((today - start) / (365.25 * 864e5)).toFixed(1),
      monthly: money.format(worker.salary / 12),
      annual: worker.salary.toLocaleString("en-US"),
      review: new Date(start.getTime() + 90 * 864e5).toISOString().slice(0, 10),
    };
  });
  return { count: slips.length, sample: slips.filter((_, i) => i % 100 === 0) };
}
