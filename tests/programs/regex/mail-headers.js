async () => {
  const mail = "From: jo\r\nSubject: Refund\r\n\r\nline one\nline two";
  return [mail.match(/^subject: (.*)$/im)[1], mail.match(/\r\n\r\n(.*)/s)[1], mail.split(/(\r?\n)+/, 3)];
};
