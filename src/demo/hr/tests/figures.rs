//! The facts about the sample company that examples and evals rely on, whatever the seed and the weekday.

use std::collections::HashSet;

use super::*;

fn companies() -> impl Iterator<Item = (Backend, Date)> {
    (0..7).map(|n: u8| {
        let today = shift(TODAY, n.into());
        (Backend(router(Company::generate(n.into(), today))), today)
    })
}

#[tokio::test]
async fn the_launch_review_has_its_figures_today_and_tomorrow() {
    for (backend, today) in companies() {
        let team = backend.list(MANAGER, &format!("/managers/{MANAGER}/reports"), "direct_reports").await;
        assert_eq!(team.len(), 10);
        assert!(team.iter().any(|person| person["id"] == EMPLOYEE));
        for from in [today, shift(today, 1)] {
            let (mut upcoming, mut out, mut urgent) = (0, 0, 0);
            for id in team.iter().map(|person| text(&person["id"])) {
                let to = shift(from, 30);
                let filter = format!("owner_role == '{id}' AND target_ga__c >= '{from}' AND target_ga__c <= '{to}'");
                let uri = format!("{LAUNCHES}?fields=level_of_confidence__c&filter={}", encode(&filter));
                let launches = backend.list(MANAGER, &uri, "records").await;
                let is_out = backend.get(MANAGER, &format!("/absences/{id}?date={from}")).await["is_absent"] == true;
                upcoming += launches.len();
                out += usize::from(is_out);
                urgent += launches.iter().filter(|launch| is_out || launch["level_of_confidence__c"] == "Low").count();
            }
            assert_eq!((upcoming, out, urgent), (37, 1, 5), "from {from}");
        }
        let absences = backend.list(MANAGER, &format!("/absences?manager_id={MANAGER}"), "absences").await;
        assert_eq!(absences.iter().map(|absence| text(&absence["display_name"])).collect::<Vec<_>>(), ["Linda Wood"]);
    }
}

#[tokio::test]
async fn michael_mitchell_has_one_report_of_seven_and_a_quarter_years() {
    for (backend, today) in companies() {
        let found = backend.list(MANAGER, "/people?query=Michael+Mitchell", "results").await;
        assert_eq!(found.iter().map(|person| text(&person["status"])).collect::<Vec<_>>(), ["ACTIVE", "TERMINATED"]);
        let uri = format!("/managers/{}/reports", text(&found[0]["id"]));
        let [report] = &backend.list(MANAGER, &uri, "direct_reports").await[..] else { panic!("not one report") };
        assert_eq!(report["display_name"], "Tammy Smith");
        let days = today.duration_since(text(&report["start_date"]).parse().unwrap()).as_hours() / 24;
        assert_eq!(format!("{:.2}", days as f64 / 365.25), "7.25");
    }
}

#[tokio::test]
async fn about_three_hundred_people_form_one_tree() {
    for (backend, _) in companies() {
        let people = backend.list(EMPLOYEE, "/people?limit=500", "results").await;
        assert!((270..=330).contains(&people.len()), "{} people", people.len());
        assert_eq!(people.iter().map(|person| text(&person["email"])).collect::<HashSet<_>>().len(), people.len());
        let mut active = HashSet::from([CHIEF]);
        for person in people[1..].iter().filter(|person| person["status"] == "ACTIVE") {
            assert!(active.contains(text(&person["manager_id"])), "{person}");
            active.insert(text(&person["id"]));
        }
    }
}

#[test]
fn the_seed_decides_everything() {
    let dump = |seed| format!("{:?}", Company::generate(seed, TODAY));
    assert!(dump(1) == dump(1) && dump(1) != dump(2));
}

#[tokio::test]
async fn search_ignores_case_accents_and_word_order() {
    let found = Backend::new().list(EMPLOYEE, "/people?query=GARCIA+maria", "results").await;
    let names: Vec<_> = found.iter().map(|person| text(&person["display_name"])).collect();
    assert_eq!(names, ["María García", "Maria Garcia"]);
}
