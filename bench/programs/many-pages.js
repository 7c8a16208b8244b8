async () => {
  const limits = Array.from({ length: 30 }, (_, i) => 85 + i);
  const pages = await Promise.all(limits.map((limit) => codemode.list_workers({ limit })));
  const workers = pages.flatMap((page) => page.workers);
  const recent = workers.filter((worker) => worker.start_date >= "2024-01-01");
  return { read: workers.length, recent: recent.length, distinct: new Set(recent.map((worker) => worker.id)).size };
}
