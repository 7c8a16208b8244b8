async () => {
  const queues = ["billing", "sales", "urgent", "legal", "it", "urgent-eu", "hr"];
  return queues.sort((a) => (a.startsWith("urgent") ? -1 : 1));
};
