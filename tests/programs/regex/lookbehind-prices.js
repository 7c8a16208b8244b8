async () => {
  const note = "Paid $120.50, refund -$20, 15 units";
  return [note.match(/(?<=\$)[\d.]+/g), note.match(/(?<![$\d.])\d+/g)];
};
