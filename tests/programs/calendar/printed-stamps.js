async () => {
  const hired = new Date(1709210096 * 1000);
  return [hired.toUTCString(), hired.toDateString(), String(hired), hired.toTimeString()];
};
