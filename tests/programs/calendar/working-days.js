async () => {
  const days = [];
  for (const d = new Date("2024-12-20"); d <= new Date("2025-01-03"); d.setDate(d.getDate() + 1))
    if (d.getDay() % 6) days.push(d.toJSON().slice(5, 10));
  return days;
};
