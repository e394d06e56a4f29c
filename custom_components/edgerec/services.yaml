get_list:
  fields:
    person:
      selector:
        entity:
          domain: person
    area:
      selector:
        area:
