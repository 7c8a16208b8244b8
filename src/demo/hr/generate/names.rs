//! Given and family names, by language. None of them combines into a name of the cast in `org`.

pub const BY_LANGUAGE: [([&str; 6], [&str; 6]); 12] = [
    (
        ["Emma", "James", "Olivia", "Michael", "Grace", "Noah"],
        ["Carter", "Bennett", "Hughes", "Reed", "Foster", "Ward"],
    ),
    (["José", "Lucía", "Andrés", "Sofía", "Iñigo", "Ramón"], ["García", "Muñoz", "Pérez", "Núñez", "Ortiz", "Álvarez"]),
    (
        ["Chloé", "Émile", "Anaïs", "François", "Zoé", "Benoît"],
        ["Lefèvre", "Dubois", "Côté", "Moreau", "Bélanger", "Roy"],
    ),
    (["Jürgen", "Lena", "Jörg", "Katrin", "Lukas", "Anja"], ["Müller", "Schäfer", "Krüger", "Weber", "Böhm", "Vogel"]),
    (
        ["João", "Inês", "Tomás", "Beatriz", "Luís", "Márcia"],
        ["Gonçalves", "Araújo", "Simões", "Silva", "Brandão", "Costa"],
    ),
    (
        ["Łukasz", "Zofia", "Paweł", "Agnieszka", "Michał", "Ewa"],
        ["Nowak", "Wójcik", "Woźniak", "Król", "Mazur", "Zając"],
    ),
    (
        ["Søren", "Åsa", "Björn", "Freja", "Mikkel", "Ingrid"],
        ["Sørensen", "Lindström", "Berg", "Åberg", "Møller", "Dahl"],
    ),
    (["Ananya", "Rohan", "Meera", "Arjun", "Kavya", "Vikram"], ["Sharma", "Iyer", "Patel", "Reddy", "Nair", "Gupta"]),
    (["Çağla", "Emre", "Özge", "Barış", "Elif", "Gökhan"], ["Yılmaz", "Şahin", "Öztürk", "Demir", "Çelik", "Aydın"]),
    (["Linh", "Đức", "Thảo", "Minh", "Hương", "Tuấn"], ["Nguyễn", "Trần", "Lê", "Phạm", "Võ", "Đặng"]),
    (["Chidi", "Ngozi", "Tunde", "Amara", "Femi", "Yewande"], ["Okafor", "Adeyemi", "Eze", "Balogun", "Obi", "Nwosu"]),
    (
        ["Siobhán", "Seán", "Aoife", "Ciarán", "Niamh", "Oisín"],
        ["O'Brien", "Murphy", "O'Neill", "Walsh", "Byrne", "Doyle"],
    ),
];
