import bayesnet


def test_draw_takes_a_part_of_the_network(command):
    part = bayesnet.example("machine").to_graphviz(around=["Lamp", "Spark"], depth=2).source
    assert command("draw machine --around Lamp,Spark --depth 2") == part
    assert "Gauge" not in command("draw machine --around Lamp")


def test_marginals_on_a_plate_say_that_they_need_expanding(command):
    status, out, err = command.run("draw umbrella --marginals")
    assert status == 0 and "Rain" in out and "Add --expand" in err
    assert "50.0%" in command("draw umbrella --marginals --expand")


def test_diagnose_takes_a_list_of_tests(command):
    tests = command.json("diagnose grades Ability[1] --test 'Grade[1,logic], Ability[2]'")
    assert set(tests["next_tests"]) == {"Grade[1,logic]", "Ability[2]"}
    assert "Did you mean" in command.refusal("diagnose machine Start --test Lamp,Sprak")


def test_diagnose_reports_on_the_state_that_it_is_told(command):
    told = command.json("diagnose sprinkler Rain -e GrassWet=yes --state yes")
    assert told == command.json("diagnose sprinkler Rain=yes -e GrassWet=yes")
    assert told["impact"]["GrassWet"]["state"] == "yes"
    assert round(told["impact"]["GrassWet"]["change"], 4) == 0.1577
    assert "Did you mean" in command.refusal("diagnose sprinkler Rain --state ys")
