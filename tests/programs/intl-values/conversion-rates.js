async () => {
  const funnel = [12840, 3311, 402, 57];
  const percent = new Intl.NumberFormat(undefined, { style: "percent", minimumFractionDigits: 1 });
  return funnel.slice(1).map((count, step) => percent.format(count / funnel[step]));
};
