def test_it(student, reference):
    assert student.area(3, 4) == reference.area(3, 4)
