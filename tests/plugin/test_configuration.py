from omegaconf import OmegaConf


def test_an_assigned_setting_is_a_copy_that_belongs_to_its_new_tree():
    source = OmegaConf.create({"rate": 1, "group": {"sizes": [1, 2], "lr": "${rate}"}})
    target = OmegaConf.create({"rate": 2})
    target.group = source.group
    target.group.sizes.append(3)
    assert (source.group.lr, list(source.group.sizes)) == (1, [1, 2])
    assert (target.group.lr, list(target.group.sizes)) == (2, [1, 2, 3])
